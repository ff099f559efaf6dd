// dV = Pᵀ dO and dK = scale × dSᵀ Q on a software adapter, in the terms of attention_backward_queries.wgsl.
//
// A thread owns ROWS keys and visits all the queries, as attention_wide_forward.wgsl draws with the roles swapped.
// It leaves its dS in chunk_slopes, [images, heads, chunk, tokens], for the kernel that makes dQ. One launch takes
// only a chunk of the keys, so that this memory does not grow with the square of the tokens.
// attention_wide.wgsl lists the constants that the host prepends.

#include "attention_wide.wgsl"

var<storage, read> output_gradient: array<vec4<output_gradient_t>>;
var<storage, read> logsumexp: array<vec4f>;
var<storage, read> deltas: array<vec4f>;
var<storage, read_write> qkv_gradient: array<vec4<qkv_gradient_t>>;
var<storage, read_write> chunk_slopes: array<vec4f>;

fn output_gradient_at(index: u32) -> Stored { return output_gradient[index]; }

fn store(index: u32, value: vec4f) { qkv_gradient[index] = as_qkv_gradient(value); }

fn run(group: u32, lane: u32) {
  locate_among(params.chunk_start, chunk_end(), group, lane);
  var keys = load_own(KEY);
  var values = load_own(VALUE);
  var key_sums: Heads;
  var value_sums: Heads;

  for (var first = 0u; first < params.tokens; first += 4u) {
    let visit = first / 4u;
    let normalisers = masked(logsumexp[statistic_index(visit)], visit, params.tokens);
    let visit_deltas = masked(deltas[statistic_index(visit)], visit, params.tokens);
    var weights = scores(&keys, QUERY, first);
    var slopes = scores(&values, OUTPUT_GRADIENT, first);
    for (var r = 0u; r < ROWS; r++) { // unroll
      weights[r] = masked(probability(weights[r] * params.scale, normalisers), visit, params.tokens);
      slopes[r] = weights[r] * (slopes[r] - visit_deltas);
      if own_token(r) < params.tokens { chunk_slopes[slopes_start(own_token(r)) + visit] = slopes[r]; }
    }
    accumulate(&key_sums, slopes, QUERY, first);
    accumulate(&value_sums, weights, OUTPUT_GRADIENT, first);
  }
  store_sums(&key_sums, 3u, KEY, each_row(params.scale));
  store_sums(&value_sums, 3u, VALUE, each_row(1));
}
