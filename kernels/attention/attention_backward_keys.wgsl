// The second half of attention's backward pass on a GPU, with P, dO and dS as in attention_backward_queries.wgsl:
//   dV = Pᵀ dO,   dK = scale × dSᵀ Q
//
// These are sums over the queries, so the roles are swapped. A workgroup owns some keys, and visits all the queries:
//
//              ┌─────────┬─────────┬──
//    OWN_ROWS  │ visit 0 │ visit 1 │ …  ──▶  those keys' dK and dV, in qkv_gradient
//    keys      └─────────┴─────────┴──
//
// attention.wgsl lists the constants that the host prepends.

#include "attention.wgsl"

var<storage, read> output_gradient: array<vec4<output_gradient_t>>;
var<storage, read> logsumexp: array<vec4f>;
var<storage, read> deltas: array<vec4f>;
var<storage, read_write> qkv_gradient: array<vec4<qkv_gradient_t>>;

fn output_gradient_at(index: u32) -> Stored { return output_gradient[index]; }

fn store(index: u32, value: vec4f) { qkv_gradient[index] = as_qkv_gradient(value); }

fn run(group: u32, lane: u32) {
  locate(group, lane);
  var keys: OwnRows;
  var values: OwnRows;
  load_own(&keys, KEY);
  load_own(&values, VALUE);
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

  gather_sums(&key_sums);
  store_sums(key_sums.slices, 3u, KEY, vec4f(params.scale));
  gather_sums(&value_sums);
  store_sums(value_sums.slices, 3u, VALUE, vec4f(1));
}
