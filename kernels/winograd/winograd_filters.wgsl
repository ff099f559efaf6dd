// U = G g Gᵀ for each 3 × 3 filter g. See include/winograd.wgsl.

#include "winograd_filters.wgsl"

var<storage, read> weight: array<f32>;
var<storage, read_write> planes: array<f32>;

// The filter's line as a polynomial, at each point.
fn transform(g: Line) -> Line {
  let even = vec2f(AT_P, AT_Q) * (g[0] + vec2f(P * P, Q * Q) * g[2]);
  let odd = vec2f(AT_P * P, AT_Q * Q) * g[1];
  return Line(AT_ZERO * g[0], even.x + odd.x, even.x - odd.x, even.y + odd.y, even.y - odd.y, g[2]);
}

fn run(group: u32, lane: u32) {
  let own = share_of(group, lane);
  if !own.exists { return; }

  var taps: Square;
  // The outputs that only pad a quad get zeros.
  if own.row < params.count {
    for (var y = 0u; y < 3u; y++) { // unroll
      for (var x = 0u; x < 3u; x++) { // unroll
        taps[y][x] = weight[in_weight(own, y, x)];
      }
    }
  }
  let points = transform_both_ways(taps);
  for (var y = 0u; y < 6u; y++) { // unroll
    for (var x = 0u; x < 6u; x++) { // unroll
      planes[in_plane(own, y, x)] = points[y][x];
    }
  }
}
