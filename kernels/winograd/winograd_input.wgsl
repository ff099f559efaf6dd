// V = Bᵀ d B for each 6 × 6 tile d of the input. See include/winograd.wgsl.

#include "winograd_tiles.wgsl"

var<storage, read> images: array<f32>;
var<storage, read_write> planes: array<f32>;

// A point's row of Bᵀ holds the coefficients of the polynomial whose roots are the other finite points.
fn transform(d: Line) -> Line {
  let even = d[4] - vec2f(Q * Q, P * P) * d[2];
  let odd = vec2f(P, Q) * (d[3] - vec2f(Q * Q, P * P) * d[1]);
  let ends = P * P * Q * Q * vec2f(d[0], d[1]) - (P * P + Q * Q) * vec2f(d[2], d[3]) + vec2f(d[4], d[5]);
  return Line(ends.x, even.x + odd.x, even.x - odd.x, even.y + odd.y, even.y - odd.y, ends.y);
}

fn run(group: u32, lane: u32) {
  let own = share_of(group, lane);
  if !own.exists { return; }
  let block = block_of(own);

  var tile: Square;
  for (var y = 0u; y < 6u; y++) { // unroll
    for (var x = 0u; x < 6u; x++) { // unroll
      let pixel = pixel_at(block, vec2u(x, y) - 1u);
      tile[y][x] = select(0, images[pixel.index], pixel.inside);
    }
  }
  let points = transform_both_ways(tile);
  for (var y = 0u; y < 6u; y++) { // unroll
    for (var x = 0u; x < 6u; x++) { // unroll
      planes[in_plane(own, y, x)] = points[y][x];
    }
  }
}
