// output = softmax(scale × Q Kᵀ) V on a software adapter. The shapes and the online softmax are those of
// attention_forward.wgsl, so read that first.
//
// Here a load is cheap only if all lanes share it. So each thread keeps ROWS whole queries and their sums, and all
// threads visit the same four keys together. No thread needs another's values, so there is no barrier.
//
//               keys, 4 to a visit ──▶
//              ┌─────────┬─────────┬──
//     thread 0 │         │         │       Each line is a query's scores. The WORKGROUP lines
//     thread 1 │         │         │ …     repeat ROWS times, so each value of a key that is
//            … │         │         │       loaded goes into ROWS multiplies in every lane.
//              └─────────┴─────────┴──
//
// attention_wide.wgsl lists the constants that the host prepends.

#include "attention_wide.wgsl"

var<storage, read_write> output: array<vec4<output_t>>;
var<storage, read_write> logsumexp: array<f32>;

fn output_gradient_at(index: u32) -> Stored { return vec4<qkv_t>(); }

fn store(index: u32, value: vec4f) { output[index] = as_output(value); }

fn run(group: u32, lane: u32) {
  locate(group, lane);
  var queries = load_own(QUERY);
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
