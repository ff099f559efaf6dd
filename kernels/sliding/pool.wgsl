// The MAXIMUM of each window, or else its average. Of equal taps the first wins, as in PyTorch.

#include "pool.wgsl"
#include "quads.wgsl"

var<storage, read> x: array<vec4<x_t>>;
var<storage, read_write> y: array<vec4<y_t>>;
var<storage, read_write> winners: array<u32>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let own = share_of(at, y_size());

  for (var window = vec2u(own.start, own.row); window.x < own.end; window.x++) {
    var pooled = vec4f(select(0, LOWEST, MAXIMUM));
    var winner = vec4u();
    for (var tap = 0u; tap < TAPS; tap++) {
      let pixel = under(window, tap);
      if any(pixel >= x_size()) { continue; }
      let value = vec4f(x[index_of(own.image, pixel, own.quad, x_size())]);
      winner = select(winner, vec4u(tap), value > pooled);
      pooled = select(pooled + value, max(pooled, value), MAXIMUM);
    }
    if !MAXIMUM { pooled /= taps_counted(window); }
    y[index_of(own.image, window, own.quad, y_size())] = as_y(pooled);
    if SAVE_WINNERS { winners[winner_index(own.image, window, own.quad)] = dot(winner << BYTE_SHIFTS, vec4u(1)); }
  }
}
