// y = Aᵀ m A for each tile's 36 sums m, and then the epilogue. See include/winograd.wgsl.
//
// The host prepends SCALED, BIAS, RESIDUAL and RELU, which do what they do in include/gemm_epilogue.wgsl.

#include "winograd_tiles.wgsl"

var<storage, read> planes: array<f32>;
var<storage, read> bias: array<f32>;
var<storage, read> residual: array<f32>;
var<storage, read_write> images: array<f32>;

// Row i of Aᵀ holds each point to the power of i.
fn transform(m: Line) -> Line {
  let even = vec2f(m[1] + m[2], m[3] + m[4]);
  let odd = vec2f(P, Q) * vec2f(m[1] - m[2], m[3] - m[4]);
  let squares = vec2f(P * P, Q * Q);
  return Line(m[0] + even.x + even.y, odd.x + odd.y, dot(squares, even), dot(squares, odd) + m[5], 0, 0);
}

fn run(group: u32, lane: u32) {
  let own = share_of(group, lane);
  if !own.exists { return; }
  let block = block_of(own);

  var points: Square;
  for (var y = 0u; y < 6u; y++) { // unroll
    for (var x = 0u; x < 6u; x++) { // unroll
      points[y][x] = planes[in_plane(own, y, x)];
    }
  }
  let sums = transform_both_ways(points);
  var scale = 1f;
  var shift = 0f;
  if SCALED { scale = bias[params.channels + own.channel]; }
  if BIAS { shift = bias[own.channel]; }
  for (var y = 0u; y < 4u; y++) { // unroll
    for (var x = 0u; x < 4u; x++) { // unroll
      let pixel = pixel_at(block, vec2u(x, y));
      var value = sums[y][x] * scale + shift;
      if RESIDUAL { value += residual[pixel.index]; }
      if RELU { value = max(value, 0); }
      if pixel.inside { images[pixel.index] = value; }
    }
  }
}
