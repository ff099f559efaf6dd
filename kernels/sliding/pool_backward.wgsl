// Each pixel of x gathers from the windows over it: dy where it was the MAXIMUM, or else its share of dy.

#include "pool.wgsl"

var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read> winners: array<u32>;
var<storage, read_write> x_gradient: array<vec4<x_gradient_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let own = share_of(at, x_size());

  for (var pixel = vec2u(own.start, own.row); pixel.x < own.end; pixel.x++) {
    var sum = vec4f();
    for (var tap = 0u; tap < TAPS; tap++) {
      let window = over(pixel, tap);
      if any(window >= y_size()) { continue; }
      let gradient = vec4f(dy[index_of(own.image, window, own.quad, y_size())]);
      if MAXIMUM {
        let winner = (vec4u(winners[winner_index(own.image, window, own.quad)]) >> BYTE_SHIFTS) & vec4u(255);
        sum += select(vec4f(), gradient, winner == vec4u(tap));
      } else {
        sum += gradient / taps_counted(window);
      }
    }
    let place = index_of(own.image, pixel, own.quad, x_size());
    if ACCUMULATE { sum += vec4f(x_gradient[place]); }
    x_gradient[place] = as_x_gradient(sum);
  }
}
