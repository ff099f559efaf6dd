// Changes each image's focus, hue, saturation and gamma, in that order and each as torchvision does, and
// normalises it. It finishes the blur that blur_rows began. A thread owns a pixel.

struct Params {
  count: u32,
  size: u32,
  mean_red: f32,
  mean_green: f32,
  mean_blue: f32,
  std_red: f32,
  std_green: f32,
  std_blue: f32,
}

var<uniform> params: Params;
var<storage, read> blurred_rows: array<vec4f>;

#include "jitter.wgsl"
#include "colour.wgsl"
#include "feed_output.wgsl"

const LUMA = vec3f(0.2989, 0.587, 0.114);

fn blur_input(at: u32) -> vec3f {
  return blurred_rows[at].rgb;
}

// Keeps this much of the colour's difference from `base`. Above 1, the difference grows.
fn blended(base: vec3f, colour: vec3f, share: f32) -> vec3f {
  return saturate(base + share * (colour - base));
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let jitter = jitter_at(at);
  var colour = blended(blurred(at, params.size, jitter), unpack4x8unorm(source[at]).rgb, jitter.detail);
  colour = recoloured(colour, vec3f(jitter.hue, 1, 1));
  colour = blended(vec3f(dot(colour, LUMA)), colour, jitter.saturation);
  emit(at, with_gamma(colour, jitter.gamma));
}
