// scores[image, head, token] = scale × query[image, head] · keys[image, token, head]
//
// A thread owns a quad of scores.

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
var<storage, read_write> scores: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let row = at / quads_in(params.tokens);
  let quad = at % quads_in(params.tokens);

  var sums = vec4f();
  for (var i = 0u; i < 4u; i++) { // unroll
    let token = row / params.heads * params.tokens + min(4u * quad + i, params.tokens - 1u);
    let key = token * params.heads + row % params.heads;
    for (var k = 0u; k < params.head_quads; k++) {
      sums[i] += dot(query[row * params.head_quads + k], keys[key * params.head_quads + k]);
    }
  }
  scores[at] = masked(params.scale * sums, quad, params.tokens);
}
