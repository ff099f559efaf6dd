// For software adapters: each query's delta, dO · O, as [images, heads, tokens]. A thread owns one.

#include "quads.wgsl"

struct Params {
  count: u32,
  tokens: u32,
  heads: u32,
}

var<uniform> params: Params;
var<storage, read> output: array<vec4<output_t>>;
var<storage, read> output_gradient: array<vec4<output_gradient_t>>;
var<storage, read_write> deltas: array<f32>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  var sum = vec4f();
  for (var quad = at * HEAD_QUADS; quad < (at + 1u) * HEAD_QUADS; quad++) {
    sum = fma(vec4f(output[quad]), vec4f(output_gradient[quad]), sum);
  }
  let row = at / params.heads;
  let head = row / params.tokens * params.heads + at % params.heads;
  deltas[4u * head * quads_in(params.tokens) + row % params.tokens] = total(sum);
}
