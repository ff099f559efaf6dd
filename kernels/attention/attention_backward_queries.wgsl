// The first half of attention's backward pass on a GPU. With P the probabilities and dO the output's gradient:
//   delta = Σ dO ∘ O for each query,   dS = P ∘ (dO Vᵀ − delta),   dQ = scale × dS K
//
// P was not stored, so it is made again as exp(scale × Q Kᵀ − logsumexp). As in attention_forward.wgsl, a workgroup
// owns some queries and visits all the keys:
//
//              ┌─────────┬─────────┬──
//    OWN_ROWS  │ visit 0 │ visit 1 │ …  ──▶  those queries' dQ, and their delta for the second half
//    queries   └─────────┴─────────┴──
//
// dK and dV sum down the columns of this picture. One kernel for all three would need atomic additions, whose order
// would change the bits from run to run. qkv_gradient has the shape of qkv, and deltas that of logsumexp.
// attention.wgsl lists the constants that the host prepends.

#include "attention.wgsl"

var<storage, read> output: array<vec4<output_t>>;
var<storage, read> output_gradient: array<vec4<output_gradient_t>>;
var<storage, read> logsumexp: array<vec4f>;
var<storage, read_write> deltas: array<vec4f>;
var<storage, read_write> qkv_gradient: array<vec4<qkv_gradient_t>>;

fn output_gradient_at(index: u32) -> Stored { return output_gradient[index]; }

fn store(index: u32, value: vec4f) { qkv_gradient[index] = as_qkv_gradient(value); }

fn own_deltas() -> vec4f {
  var delta = vec4f();
  for (var slice = 0u; slice < SLICES; slice++) { // unroll
    let gradients = mat4x4f(own_block(OUTPUT_GRADIENT, slice));
    let quad = min(slice * ACROSS + across(), HEAD_QUADS - 1u);
    for (var i = 0u; i < 4u; i++) { // unroll
      delta[i] += dot(gradients[i], vec4f(output[head_start(4u * own_quad() + i, 1u, 0u) + quad]));
    }
  }
  return sum_across(delta);
}

fn run(group: u32, lane: u32) {
  locate(group, lane);
  var queries: OwnRows;
  var gradients: OwnRows;
  load_own(&queries, QUERY);
  load_own(&gradients, OUTPUT_GRADIENT);
  let normaliser = logsumexp[statistic_index(own_quad())];
  let delta = own_deltas();
  if across() == 0u && 4u * own_quad() < params.tokens { deltas[statistic_index(own_quad())] = delta; }

  var sums: Sums;
  var values = fetch(VALUE, 0u);
  var keys = fetch(KEY, 0u);
  let real = within(own_quad(), params.tokens);
  for (var first = 0u; first < params.tokens; first += OTHER_ROWS) {
    var slopes = scores(&gradients, values);
    values = fetch(VALUE, first + OTHER_ROWS);
    let block = scores(&queries, keys) * params.scale;
    let present = within(other_quad(first), params.tokens);
    for (var key = 0u; key < 4u; key++) { // unroll
      slopes[key] = select(vec4f(), probability(block[key], normaliser) * (slopes[key] - delta), real & vec4(present[key]));
    }
    accumulate(&sums, slopes, keys);
    keys = fetch(KEY, first + OTHER_ROWS);
  }

  gather_sums(&sums);
  store_sums(sums.slices, 3u, QUERY, vec4f(params.scale));
}
