// scores[image, head, token] = scale × vectors[image, head] · that token's key, or its value
//
// Forward, the vectors are the class token's query and meet the keys. Backward, they are the output's gradient
// and meet the values. A thread owns a quad of scores.

#include "class_attention.wgsl"

var<storage, read> vectors: array<vec4<vectors_t>>;
var<storage, read_write> scores: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let row = at / quads_in(params.tokens);
  let quad = at % quads_in(params.tokens);
  let image = row / params.heads;
  let head_start = row % params.heads * params.head_quads;

  var sums = vec4f();
  for (var k = head_start; k < head_start + params.head_quads; k++) {
    let vector = vec4f(vectors[image * params.vectors_stride + k]);
    for (var i = 0u; i < 4u; i++) { // unroll
      let token = min(4u * quad + i, params.tokens - 1u);
      sums[i] += dot(vector, vec4f(qkv[part_start(image, token, params.part) + k]));
    }
  }
  scores[at] = masked(params.scale * sums, quad, params.tokens);
}
