// The first half of attention's backward pass. With P the probabilities and dO the output's gradient:
//   delta = Σ dO ∘ O for each query,   dS = P ∘ (dO Vᵀ − delta),   dQ = scale × dS K
//
// A workgroup owns query tokens. It writes their third of qkv_gradient, and their delta for the second half.

#include "attention.wgsl"

var<storage, read> output: array<vec4<output_t>>;
var<storage, read> output_gradient: array<vec4<output_gradient_t>>;
var<storage, read> logsumexp: array<vec4f>;
var<storage, read_write> deltas: array<vec4f>;
var<storage, read_write> qkv_gradient: array<vec4<qkv_gradient_t>>;

fn load_output_gradient(index: u32) -> vec4f { return vec4f(output_gradient[index]); }

fn store(index: u32, value: vec4f) { qkv_gradient[index] = vec4<qkv_gradient_t>(value); }

fn own_deltas() -> vec4f {
  var delta = vec4f();
  for (var token = 4u * own_quad(); token < own_end(); token++) {
    let start = head_start(token, 1u, 0u);
    var sum = 0f;
    for (var at = start + across(); at < start + HEAD_QUADS; at += ACROSS) {
      sum += dot(vec4f(output[at]), load_output_gradient(at));
    }
    delta = select(delta, vec4f(sum), vec4u(token % 4u) == vec4u(0, 1, 2, 3));
  }
  return sum_across(delta);
}

fn run(group: u32, lane: u32) {
  locate(group, lane);
  var queries: Held;
  var gradients: Held;
  hold(&queries, QUERY);
  hold(&gradients, OUTPUT_GRADIENT);
  let normaliser = logsumexp[statistic_index(own_quad())];
  let delta = own_deltas();
  if across() == 0u && 4u * own_quad() < params.tokens { deltas[statistic_index(own_quad())] = delta; }

  var sums: Sums;
  let real = within(own_quad(), params.tokens);
  for (var first = 0u; first < params.tokens; first += OTHER_ROWS) {
    let block = scores(&queries, QUERY, KEY, first) * params.scale;
    var slopes = scores(&gradients, OUTPUT_GRADIENT, VALUE, first);
    let present = within(other_quad(first), params.tokens);
    for (var key = 0u; key < 4u; key++) { // unroll
      slopes[key] = select(vec4f(), probability(block[key], normaliser) * (slopes[key] - delta), real & vec4(present[key]));
    }
    accumulate(&sums, slopes, KEY, first);
  }

  settle(&sums);
  store_sums(sums.slices, 3u, QUERY, vec4f(params.scale));
}
