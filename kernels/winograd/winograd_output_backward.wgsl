// dM = A dy Aᵀ for each 4 × 4 block dy of the output's gradient. See include/winograd.wgsl.

#include "winograd_tiles.wgsl"

var<storage, read> images: array<f32>;
var<storage, read_write> planes: array<f32>;

// The block's line as a polynomial, at each point.
fn transform(dy: Line) -> Line {
  let even = dy[0] + vec2f(P * P, Q * Q) * dy[2];
  let odd = vec2f(P, Q) * (dy[1] + vec2f(P * P, Q * Q) * dy[3]);
  return Line(dy[0], even.x + odd.x, even.x - odd.x, even.y + odd.y, even.y - odd.y, dy[3]);
}

fn run(group: u32, lane: u32) {
  let own = share_of(group, lane);
  if !own.exists { return; }
  let block = block_of(own);

  var gradients: Square;
  for (var y = 0u; y < 4u; y++) { // unroll
    for (var x = 0u; x < 4u; x++) { // unroll
      let pixel = pixel_at(block, vec2u(x, y));
      gradients[y][x] = select(0, images[pixel.index], pixel.inside);
    }
  }
  let points = transform_both_ways(gradients);
  for (var y = 0u; y < 6u; y++) { // unroll
    for (var x = 0u; x < 6u; x++) { // unroll
      planes[in_plane(own, y, x)] = points[y][x];
    }
  }
}
