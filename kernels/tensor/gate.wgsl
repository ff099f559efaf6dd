// y[image, pixel, channel] = x × σ(logits[image, channel]). With dy for x, y is x's gradient. A thread owns a quad.

#include "sigmoid.wgsl"

struct Params {
  count: u32,
  quads: u32,
  image_quads: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> logits: array<vec4<logits_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let logit = vec4f(logits[at / params.image_quads * params.quads + at % params.quads]);
  y[at] = as_y(vec4f(x[at]) * sigmoid(logit));
}
