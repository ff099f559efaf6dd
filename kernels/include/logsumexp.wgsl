// The statistics of a softmax over one row of `logits`, found by the row's team.

#include "quads.wgsl"

struct Softmax {
  peak: f32,
  // Σ exp(logit − peak)
  mass: f32,
}

fn softmax_of(row: u32, lane: u32) -> Softmax {
  let quads = quads_in(params.columns);
  var peak = LOWEST;
  for (var quad = lane % TEAM; quad < quads; quad += TEAM) {
    peak = max(peak, largest(select(vec4f(LOWEST), logits[row * quads + quad], within(quad, params.columns))));
  }
  peak = team_max(peak, lane);
  var mass = vec4f();
  for (var quad = lane % TEAM; quad < quads; quad += TEAM) { mass += unnormalised(row, quad, peak); }
  return Softmax(peak, total(team_sum(mass, lane)));
}

fn unnormalised(row: u32, quad: u32, peak: f32) -> vec4f {
  let shifted = masked(logits[row * quads_in(params.columns) + quad] - peak, quad, params.columns);
  return masked(decay(shifted), quad, params.columns);
}
