// The gradient of scale × one logit an image: that of class `chosen[0]`, or past the last class, the largest.
//
// `logits` and `seed` are [images, classes]. A thread owns an image.

#include "quads.wgsl"

struct Params {
  images: u32,
  classes: u32,
  scale: f32,
}

var<uniform> params: Params;
var<storage, read> logits: array<vec4f>;
var<storage, read> chosen: array<u32>;
var<storage, read_write> seed: array<vec4f>;

fn logit(start: u32, index: u32) -> f32 { return logits[start + index / 4u][index % 4u]; }

fn run(group: u32, lane: u32) {
  let image = group * WORKGROUP + lane;
  if image >= params.images { return; }
  let quads = quads_in(params.classes);
  let start = image * quads;

  var best = 0u;
  for (var index = 1u; index < params.classes; index++) {
    if logit(start, index) > logit(start, best) { best = index; }
  }
  let explained = select(best, chosen[0], chosen[0] < params.classes);
  for (var quad = 0u; quad < quads; quad++) {
    seed[start + quad] = select(vec4f(), vec4f(params.scale), 4u * quad + vec4u(0, 1, 2, 3) == vec4u(explained));
  }
}
