// The input's gradient, B dV Bᵀ summed over the tiles that overlap each pixel. See include/winograd.wgsl.
//
// A thread gathers its own 4 × 4 block, so no two write one pixel. Along an axis, a tile's first pixel comes only
// from its first point and its last only from its last. So a block needs just one point of each neighbour:
//
//   pixels     … 3 4 5             0 1 2 …      of the tiles before and after
//                  0 1 2 3 4 5                  of its own tile, where the block is 1 to 4
//
// The host prepends ACCUMULATE, which adds to what `images` holds.

#include "winograd_tiles.wgsl"

var<storage, read> planes: array<f32>;
var<storage, read_write> images: array<f32>;

// From the last point of the tile before, the own six and the first of the tile after, to the block's pixels.
fn transform(v: Line) -> Line {
  let even = vec2f(v[2] + v[3], v[4] + v[5]);
  let odd = vec2f(P, Q) * vec2f(v[2] - v[3], v[4] - v[5]);
  return Line(
    v[0] + P * P * Q * Q * v[6] - dot(vec2f(Q * Q, P * P), odd),
    -(P * P + Q * Q) * v[1] - dot(vec2f(Q * Q, P * P), even),
    odd.x + odd.y - (P * P + Q * Q) * v[6],
    v[1] + even.x + even.y + P * P * Q * Q * v[7],
    0, 0, 0, 0,
  );
}

fn run(group: u32, lane: u32) {
  let own = share_of(group, lane);
  if !own.exists { return; }
  let block = block_of(own);
  let blocks = blocks_in_image();

  var points: Square;
  for (var y = 0u; y < 8u; y++) { // unroll
    for (var x = 0u; x < 8u; x++) { // unroll
      // Counted from the first point of the tile before.
      let point = vec2u(x, y) + 5u;
      let step = point / 6u - 1u;
      let present = all(block.place + step < blocks);
      let tile = Share(own.row + select(0u, step.y * blocks.x + step.x, present), own.channel, present);
      points[y][x] = select(0, planes[in_plane(tile, point.y % 6u, point.x % 6u)], present);
    }
  }
  let gradients = transform_both_ways(points);
  for (var y = 0u; y < 4u; y++) { // unroll
    for (var x = 0u; x < 4u; x++) { // unroll
      let pixel = pixel_at(block, vec2u(x, y));
      var gradient = gradients[y][x];
      if ACCUMULATE { gradient += images[pixel.index]; }
      if pixel.inside { images[pixel.index] = gradient; }
    }
  }
}
