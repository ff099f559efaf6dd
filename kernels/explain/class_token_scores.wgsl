// scores[image, head, token] = scale × (the class token's query) · (that token's key)
//
// `qkv` is the packed projection, [images, tokens, 3, heads, head size]. A thread owns a quad of scores.

#include "quads.wgsl"

struct Params {
  count: u32,
  tokens: u32,
  heads: u32,
  head_quads: u32,
  scale: f32,
}

var<uniform> params: Params;
var<storage, read> qkv: array<vec4<qkv_t>>;
var<storage, read_write> scores: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let row = at / quads_in(params.tokens);
  let quad = at % quads_in(params.tokens);
  let part = params.heads * params.head_quads;
  let query = row / params.heads * params.tokens * 3u * part + row % params.heads * params.head_quads;

  var sums = vec4f();
  for (var i = 0u; i < 4u; i++) { // unroll
    let key = query + (3u * min(4u * quad + i, params.tokens - 1u) + 1u) * part;
    for (var k = 0u; k < params.head_quads; k++) {
      sums[i] += dot(vec4f(qkv[query + k]), vec4f(qkv[key + k]));
    }
  }
  scores[at] = masked(params.scale * sums, quad, params.tokens);
}
