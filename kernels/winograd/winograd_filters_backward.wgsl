// Each filter's gradient, Gᵀ dU G. See include/winograd.wgsl.
//
// The host prepends ACCUMULATE, which adds to what `weight` holds.

#include "winograd_filters.wgsl"

var<storage, read> planes: array<f32>;
var<storage, read_write> weight: array<f32>;

fn transform(u: Line) -> Line {
  let even = vec2f(AT_P, AT_Q) * vec2f(u[1] + u[2], u[3] + u[4]);
  let odd = vec2f(AT_P * P, AT_Q * Q) * vec2f(u[1] - u[2], u[3] - u[4]);
  return Line(AT_ZERO * u[0] + even.x + even.y, odd.x + odd.y, dot(vec2f(P * P, Q * Q), even) + u[5], 0, 0, 0);
}

fn run(group: u32, lane: u32) {
  let own = share_of(group, lane);
  if !own.exists || own.row >= params.count { return; }

  var points: Square;
  for (var y = 0u; y < 6u; y++) { // unroll
    for (var x = 0u; x < 6u; x++) { // unroll
      points[y][x] = planes[in_plane(own, y, x)];
    }
  }
  let gradients = transform_both_ways(points);
  for (var y = 0u; y < 3u; y++) { // unroll
    for (var x = 0u; x < 3u; x++) { // unroll
      var gradient = gradients[y][x];
      if ACCUMULATE { gradient += weight[in_weight(own, y, x)]; }
      weight[in_weight(own, y, x)] = gradient;
    }
  }
}
