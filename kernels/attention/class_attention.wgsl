// output = P V, where P [images, heads, tokens] holds the class token's attention probabilities.
//
// output is [images, heads, head size]. A thread owns one quad of it, over all the tokens.

#include "class_attention.wgsl"

var<storage, read> probabilities: array<f32>;
var<storage, read_write> output: array<vec4<output_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let first_score = at / params.head_quads * 4u * quads_in(params.tokens);

  var sum = vec4f();
  for (var token = 0u; token < params.tokens; token++) {
    let value = qkv[part_start(at / width_quads(), token, VALUE) + at % width_quads()];
    sum += probabilities[first_score + token] * vec4f(value);
  }
  output[at] = as_output(sum);
}
