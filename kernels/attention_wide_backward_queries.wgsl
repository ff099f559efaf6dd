// attention_backward_queries.wgsl, for software adapters. A thread owns query tokens.

#include "attention_wide.wgsl"

var<storage, read> output: array<vec4<output_t>>;
var<storage, read> output_gradient: array<vec4<output_gradient_t>>;
var<storage, read> logsumexp: array<f32>;
var<storage, read_write> deltas: array<f32>;
var<storage, read_write> qkv_gradient: array<vec4<qkv_gradient_t>>;

fn load_output_gradient(index: u32) -> vec4f { return vec4f(output_gradient[index]); }

fn store(index: u32, value: vec4f) { qkv_gradient[index] = vec4<qkv_gradient_t>(value); }

fn run(group: u32, lane: u32) {
  locate(group, lane);
  var normalisers = each_row(0);
  var own_deltas = each_row(0);
  for (var row = 0u; row < rows_in_use(); row++) {
    let start = head_start(own_token(row), 1u, 0u);
    var delta = 0f;
    for (var at = start; at < start + HEAD_QUADS; at++) { delta += dot(vec4f(output[at]), load_output_gradient(at)); }
    var normaliser = 0f;
    if own_token(row) < params.tokens {
      deltas[own_statistic(row)] = delta;
      normaliser = logsumexp[own_statistic(row)];
    }
    for (var r = 0u; r < ROWS; r++) { // unroll
      own_deltas[r] = select(own_deltas[r], delta, row == r);
      normalisers[r] = select(normalisers[r], normaliser, row == r);
    }
  }

  var queries = hold(QUERY);
  var gradients = hold(OUTPUT_GRADIENT);
  var sums: Heads;
  for (var first = 0u; first < params.tokens; first += 4u) {
    let products = scores(&queries, KEY, first);
    var slopes = scores(&gradients, VALUE, first);
    for (var r = 0u; r < ROWS; r++) { // unroll
      let weights = probability(products[r] * params.scale, vec4f(normalisers[r]));
      slopes[r] = masked(weights * (slopes[r] - own_deltas[r]), first / 4u, params.tokens);
    }
    accumulate(&sums, slopes, KEY, first);
  }
  store_sums(&sums, 3u, QUERY, each_row(params.scale));
}
