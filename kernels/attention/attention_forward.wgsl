// output = softmax(scale × Q Kᵀ) V, for each head of each image, on a GPU.
//
// qkv is [images, tokens, 3, heads, head size], and output is [images, tokens, heads, head size]. logsumexp is
// [images, heads, tokens], and is all that the backward pass needs to make the probabilities again.
//
// The scores, [tokens, tokens], are never stored. A workgroup owns some queries, and visits the keys a few at a time:
//
//                 keys, OTHER_ROWS to a visit ──▶
//              ┌─────────────┬─────────────┬──      Each number is a 4 × 4 block of scores, and names the
//    OWN_ROWS  │  0  1  2  3 │  0  1  2  3 │ …      thread that has it. Here ACROSS is 4. The threads of a
//    queries   │  4  5  6  7 │  4  5  6  7 │ …      line also share those four queries' rows of the output,
//              └─────────────┴─────────────┴──      and each sums its own quads of the head.
//                 visit 0       visit 1
//
// A softmax needs its row's largest score, which is unknown until the last visit. So this is an online softmax: each
// query keeps a `peak`, the `mass` Σ exp(score − peak), and the `sums` Σ exp(score − peak) × V. When the peak has to
// rise, both are scaled down to match. At the end, the output is sums ÷ mass.
//
// Each visit's keys and values are fetched during the visit before, so that no thread waits for memory.
// attention.wgsl lists the constants that the host prepends.

#include "attention.wgsl"

var<storage, read_write> output: array<vec4<output_t>>;
var<storage, read_write> logsumexp: array<vec4f>;

// The shared code reads and writes through these two. A forward pass has no gradient to read.
fn output_gradient_at(index: u32) -> Stored { return vec4<qkv_t>(); }

fn store(index: u32, value: vec4f) { output[index] = as_output(value); }

var<workgroup> last_rising_visit: u32;

// Whether `rising` is true in any thread. It always is in the first visit, so the variable needs no first value.
fn any_thread(rising: bool, first: u32) -> bool {
  if rising { last_rising_visit = first; }
  return workgroupUniformLoad(&last_rising_visit) == first;
}

fn run(group: u32, lane: u32) {
  locate(group, lane);
  var keys = fetch(KEY, 0u);
  var values = fetch(VALUE, 0u);
  var queries: OwnRows;
  load_own(&queries, QUERY);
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

    // Finding a row's largest score takes barriers, so the peak stays put until some score is well past it.
    let highest = max(max(block[0], block[1]), max(block[2], block[3]));
    if any_thread(first == 0u || any(highest > peak + HEADROOM), first) {
      let risen = max(peak, max_across(highest));
      let shrink = decay(peak - risen);
      peak = risen;
      mass *= shrink;
      if first > 0u { gather_sums(&sums); }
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

  gather_sums(&sums);
  mass = sum_across(mass);
  store_sums(sums.slices, 1u, 0u, 1 / mass);
  if across() == 0u && 4u * own_quad() < params.tokens {
    logsumexp[statistic_index(own_quad())] = masked(peak + log(mass), own_quad(), params.tokens);
  }
}
