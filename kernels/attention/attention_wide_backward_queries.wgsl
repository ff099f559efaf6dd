// For software adapters: dQ = scale × dS K, over one chunk of keys, from the dS that the keys' kernel left.
// Recomputing dS, as a GPU does, would cost two more products. A thread owns query tokens.

#include "attention_wide.wgsl"

// [images, heads, chunk, tokens]
var<storage, read> chunk_slopes: array<f32>;
var<storage, read_write> qkv_gradient: array<vec4<qkv_gradient_t>>;

fn output_gradient_at(index: u32) -> Stored { return vec4<qkv_t>(); }

fn store(index: u32, value: vec4f) {
  var sum = value;
  if params.chunk_start > 0u { sum += vec4f(qkv_gradient[index]); }
  qkv_gradient[index] = as_qkv_gradient(sum);
}

fn run(group: u32, lane: u32) {
  locate(group, lane);
  var sums: Heads;
  var slopes: Visit;
  for (var first = params.chunk_start; first < chunk_end(); first += 4u) {
    for (var i = 0u; i < 4u; i++) { // unroll
      let start = 4u * slopes_start(min(first + i, params.tokens - 1u));
      for (var r = 0u; r < ROWS; r++) { // unroll
        let slope = chunk_slopes[start + min(own_token(r), params.tokens - 1u)];
        slopes[r][i] = select(0, slope, first + i < params.tokens);
      }
    }
    accumulate(&sums, slopes, KEY, first);
  }
  store_sums(&sums, 3u, QUERY, each_row(params.scale));
}
