// The gradients of head_scores:
//   query_gradient = scale × Σ dy × keys over tokens,   keys_gradient = scale × dy × query
//
// A thread owns one quad of one head of one image, over all its tokens.

#include "quads.wgsl"

struct Params {
  count: u32,
  tokens: u32,
  heads: u32,
  head_quads: u32,
  scale: f32,
}

var<uniform> params: Params;
var<storage, read> query: array<vec4f>;
var<storage, read> keys: array<vec4f>;
var<storage, read> dy: array<f32>;
var<storage, read_write> query_gradient: array<vec4f>;
var<storage, read_write> keys_gradient: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let width = params.heads * params.head_quads;
  let first_score = at / params.head_quads * 4u * quads_in(params.tokens);

  var sum = vec4f();
  for (var token = 0u; token < params.tokens; token++) {
    let key = (at / width * params.tokens + token) * width + at % width;
    let slope = params.scale * dy[first_score + token];
    sum += slope * keys[key];
    keys_gradient[key] = slope * query[at];
  }
  query_gradient[at] = sum;
}
