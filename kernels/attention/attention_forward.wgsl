// output = softmax(scale × Q Kᵀ) V, by an online softmax: the scores are never stored.
//
// output is [images, tokens, heads, head size]. logsumexp is [images, heads, tokens], and is all that
// the backward pass needs to recompute the probabilities. A workgroup owns query tokens.

#include "attention.wgsl"

var<storage, read_write> output: array<vec4<output_t>>;
var<storage, read_write> logsumexp: array<vec4f>;

fn load_output_gradient(index: u32) -> vec4f { return vec4f(); }

fn store(index: u32, value: vec4f) { output[index] = vec4<output_t>(value); }

fn run(group: u32, lane: u32) {
  locate(group, lane);
  var queries: Held;
  hold(&queries, QUERY);
  var sums: Sums;
  var peak = vec4f(LOWEST);
  var mass = vec4f();

  for (var first = 0u; first < params.tokens; first += OTHER_ROWS) {
    var block = scores(&queries, QUERY, KEY, first) * params.scale;
    let present = within(other_quad(first), params.tokens);
    for (var key = 0u; key < 4u; key++) { // unroll
      block[key] = select(vec4f(LOWEST), block[key], present[key]);
    }

    let highest = max_across(max(max(block[0], block[1]), max(block[2], block[3])));
    if any(highest > peak + HEADROOM) {
      let shrink = decay(min(peak - highest, vec4f()));
      peak = max(peak, highest);
      mass *= shrink;
      for (var slice = 0u; slice < SLICES; slice++) { // unroll
        let sum = sums.slices[slice];
        sums.slices[slice] = mat4x4f(sum[0] * shrink, sum[1] * shrink, sum[2] * shrink, sum[3] * shrink);
      }
    }
    for (var key = 0u; key < 4u; key++) { // unroll
      block[key] = select(vec4f(), decay(block[key] - peak), present[key]);
      mass += block[key];
    }
    accumulate(&sums, block, VALUE, first);
    settle(&sums);
  }

  mass = sum_across(mass);
  store_sums(sums.slices, 1u, 0u, 1 / mass);
  if across() == 0u && 4u * own_quad() < params.tokens {
    logsumexp[statistic_index(own_quad())] = masked(peak + log(mass), own_quad(), params.tokens);
  }
}
