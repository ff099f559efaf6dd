// The second half of attention's backward pass, with P, dO and dS as in the first:
//   dV = Pᵀ dO,   dK = scale × dSᵀ Q
//
// A workgroup owns key tokens, and writes their two thirds of qkv_gradient.

#include "attention.wgsl"

var<storage, read> output_gradient: array<vec4<output_gradient_t>>;
var<storage, read> logsumexp: array<vec4f>;
var<storage, read> deltas: array<vec4f>;
var<storage, read_write> qkv_gradient: array<vec4<qkv_gradient_t>>;

fn output_gradient_at(index: u32) -> Stored { return output_gradient[index]; }

fn store(index: u32, value: vec4f) { qkv_gradient[index] = as_qkv_gradient(value); }

fn run(group: u32, lane: u32) {
  locate(group, lane);
  var keys: Held;
  var values: Held;
  hold(&keys, KEY);
  hold(&values, VALUE);
  var key_sums: Sums;
  var value_sums: Sums;
  var queries = fetch(QUERY, 0u);
  var gradients = fetch(OUTPUT_GRADIENT, 0u);

  for (var first = 0u; first < params.tokens; first += OTHER_ROWS) {
    let normaliser = logsumexp[statistic_index(other_quad(first))];
    let delta = deltas[statistic_index(other_quad(first))];
    var block = scores(&keys, queries) * params.scale;
    var slopes = scores(&values, gradients);
    let present = within(other_quad(first), params.tokens);
    for (var query = 0u; query < 4u; query++) { // unroll
      block[query] = select(vec4f(), probability(block[query], vec4f(normaliser[query])), present[query]);
      slopes[query] = block[query] * (slopes[query] - delta[query]);
    }
    accumulate(&key_sums, slopes, queries);
    queries = fetch(QUERY, first + OTHER_ROWS);
    accumulate(&value_sums, block, gradients);
    gradients = fetch(OUTPUT_GRADIENT, first + OTHER_ROWS);
  }

  settle(&key_sums);
  store_sums(key_sums.slices, 3u, KEY, vec4f(params.scale));
  settle(&value_sums);
  store_sums(value_sums.slices, 3u, VALUE, vec4f(1));
}
