// output = softmax(scale × Q Kᵀ) V, by an online softmax: the scores are never stored.
//
// output is [images, tokens, heads, head size]. logsumexp is [images, heads, tokens], and is all that
// the backward pass needs to recompute the probabilities. A workgroup owns query tokens.

#include "attention.wgsl"

var<storage, read_write> output: array<vec4<output_t>>;
var<storage, read_write> logsumexp: array<vec4f>;

fn output_gradient_at(index: u32) -> Stored { return vec4<qkv_t>(); }

fn store(index: u32, value: vec4f) { output[index] = as_output(value); }

var<workgroup> last_rising_visit: u32;

// Whether it holds for any thread. It always does in the first visit, which so sets the variable.
fn any_thread(rising: bool, first: u32) -> bool {
  if rising { last_rising_visit = first; }
  return workgroupUniformLoad(&last_rising_visit) == first;
}

fn run(group: u32, lane: u32) {
  locate(group, lane);
  var keys = fetch(KEY, 0u);
  var values = fetch(VALUE, 0u);
  var queries: Held;
  hold(&queries, QUERY);
  var sums: Sums;
  var peak = vec4f(LOWEST);
  var mass = vec4f();

  for (var first = 0u; first < params.tokens; first += OTHER_ROWS) {
    var block = scores(&queries, keys) * params.scale;
    keys = fetch(KEY, first + OTHER_ROWS);
    let present = within(other_quad(first), params.tokens);
    for (var key = 0u; key < 4u; key++) { // unroll
      block[key] = select(vec4f(LOWEST), block[key], present[key]);
    }

    let highest = max(max(block[0], block[1]), max(block[2], block[3]));
    if any_thread(first == 0u || any(highest > peak + HEADROOM), first) {
      let risen = max(peak, max_across(highest));
      let shrink = decay(peak - risen);
      peak = risen;
      mass *= shrink;
      if first > 0u { settle(&sums); }
      for (var slice = 0u; slice < SLICES; slice++) { // unroll
        let sum = sums.slices[slice];
        sums.slices[slice] = mat4x4f(sum[0] * shrink, sum[1] * shrink, sum[2] * shrink, sum[3] * shrink);
      }
    }
    for (var key = 0u; key < 4u; key++) { // unroll
      block[key] = select(vec4f(), decay(block[key] - peak), present[key]);
      mass += block[key];
    }
    accumulate(&sums, block, values);
    values = fetch(VALUE, first + OTHER_ROWS);
  }

  settle(&sums);
  mass = sum_across(mass);
  store_sums(sums.slices, 1u, 0u, 1 / mass);
  if across() == 0u && 4u * own_quad() < params.tokens {
    logsumexp[statistic_index(own_quad())] = masked(peak + log(mass), own_quad(), params.tokens);
  }
}
