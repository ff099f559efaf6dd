// The gradient of a gate's logits: σ′(logit) × Σ dy × x over an image's pixels, as [images, parts, channels].
//
// A thread owns one quad of channels, over one part of an image's pixels.

#include "sigmoid.wgsl"

struct Params {
  count: u32,
  quads: u32,
  image_quads: u32,
  parts: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read> logits: array<vec4<logits_t>>;
var<storage, read_write> partials: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let step = params.parts * params.quads;
  let image = at / step;

  var sum = vec4f();
  for (var place = at % step; place < params.image_quads; place += step) {
    let index = image * params.image_quads + place;
    sum += vec4f(dy[index]) * vec4f(x[index]);
  }
  partials[at] = sum * sigmoid_slope(vec4f(logits[image * params.quads + at % params.quads]));
}
