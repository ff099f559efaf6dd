// The gradient of qkv under the class token's attention. With q its query, P the probabilities, dS the scores'
// gradient and dO the output's:
//   dq = scale × dS K,   dK = scale × dSᵀ q,   dV = Pᵀ dO,   and zero for the other tokens' queries
//
// A thread owns one quad of one head of one image, over all the tokens.

#include "class_attention.wgsl"

var<storage, read> probabilities: array<f32>;
var<storage, read> scores_gradient: array<f32>;
var<storage, read> output_gradient: array<vec4<output_gradient_t>>;
var<storage, read_write> qkv_gradient: array<vec4<qkv_gradient_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let image = at / width_quads();
  let quad = at % width_quads();
  let first_score = at / params.head_quads * 4u * quads_in(params.tokens);
  let query = vec4f(qkv[part_start(image, 0u, QUERY) + quad]);
  let gradient = vec4f(output_gradient[at]);

  var sum = vec4f();
  for (var token = 0u; token < params.tokens; token++) {
    let slope = params.scale * scores_gradient[first_score + token];
    let key = part_start(image, token, KEY) + quad;
    sum += slope * vec4f(qkv[key]);
    qkv_gradient[part_start(image, token, QUERY) + quad] = vec4<qkv_gradient_t>();
    qkv_gradient[key] = as_qkv_gradient(slope * query);
    qkv_gradient[part_start(image, token, VALUE) + quad] = as_qkv_gradient(probabilities[first_score + token] * gradient);
  }
  qkv_gradient[part_start(image, 0u, QUERY) + quad] = as_qkv_gradient(sum);
}
