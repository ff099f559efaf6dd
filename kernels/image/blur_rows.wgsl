// The first half of each image's Gaussian blur, along its rows. A thread owns a pixel.

struct Params {
  count: u32,
  size: u32,
}

var<uniform> params: Params;
var<storage, read_write> blurred_rows: array<vec4f>;

#include "jitter.wgsl"

fn blur_input(at: u32) -> vec3f {
  return unpack4x8unorm(source[at]).rgb;
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  blurred_rows[at] = vec4f(blurred(at, 1u, jitter_at(at)), 0);
}
