// attention_forward.wgsl, for software adapters. A thread owns query tokens.

#include "attention_wide.wgsl"

var<storage, read_write> output: array<vec4<output_t>>;
var<storage, read_write> logsumexp: array<f32>;

fn output_gradient_at(index: u32) -> Stored { return vec4<qkv_t>(); }

fn store(index: u32, value: vec4f) { output[index] = as_output(value); }

fn run(group: u32, lane: u32) {
  locate(group, lane);
  var queries = hold(QUERY);
  var sums: Heads;
  var peaks = each_row(LOWEST);
  var masses = each_row(0);

  for (var first = 0u; first < params.tokens; first += 4u) {
    var weights = scores(&queries, KEY, first);
    let present = within(first / 4u, params.tokens);
    for (var r = 0u; r < ROWS; r++) { // unroll
      let scaled = select(vec4f(LOWEST), weights[r] * params.scale, present);
      if largest(scaled) > peaks[r] + HEADROOM {
        let shrink = decay(vec4f(peaks[r] - largest(scaled))).x;
        peaks[r] = largest(scaled);
        masses[r] *= shrink;
        for (var quad = 0u; quad < HEAD_QUADS; quad++) { // unroll
          sums[r][quad] *= shrink;
        }
      }
      weights[r] = select(vec4f(), decay(scaled - peaks[r]), present);
      masses[r] += total(weights[r]);
    }
    accumulate(&sums, weights, VALUE, first);
  }

  var factors: array<f32, ROWS>;
  for (var r = 0u; r < ROWS; r++) { // unroll
    factors[r] = 1 / masses[r];
    if own_token(r) < params.tokens { logsumexp[own_statistic(r)] = peaks[r] + log(masses[r]); }
  }
  store_sums(&sums, 1u, 0u, factors);
}
