// Canny's first half, as OpenCV's with the L1 norm: finds the ridges of the gradient's magnitude, and sorts
// them by the two thresholds. A thread owns a pixel.

struct Params {
  count: u32,
  size: u32,
}

var<uniform> params: Params;

#include "augmentations_source.wgsl"
#include "canny_forest.wgsl"

// tan(22.5°) and tan(67.5°), in units of 2⁻¹⁵.
const SHALLOW = 13573;
const STEEP = SHALLOW + 65536;

fn magnitude_at(pixel: Pixel) -> i32 {
  return select(0, dot(abs(gradient_at(pixel)), vec2i(1)), inside(pixel));
}

fn is_ridge(pixel: Pixel, gradient: vec2i, magnitude: i32) -> bool {
  let rise = abs(gradient.y) << 15u;
  var across = vec2i(select(1, -1, (gradient.x ^ gradient.y) < 0), 1);
  if rise < abs(gradient.x) * SHALLOW { across = vec2i(1, 0); }
  if rise > abs(gradient.x) * STEEP { across = vec2i(0, 1); }
  // Along an axis, the first of two equal pixels is the ridge. On a diagonal, neither is.
  let tie = i32(any(across == vec2i()));
  return magnitude > magnitude_at(moved(pixel, -across)) && magnitude + tie > magnitude_at(moved(pixel, across));
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  let pixel = pixel_at(at);
  if at >= params.count || kind_of(pixel.image) != CANNY { return; }
  let low = i32(settings_of(pixel.image).y);
  let high = i32(settings_of(pixel.image).z);
  let gradient = gradient_at(pixel);
  let magnitude = dot(abs(gradient), vec2i(1));

  var parent = NO_EDGE;
  if magnitude > low && is_ridge(pixel, gradient, magnitude) {
    parent = select(node_of(pixel), STRONG, magnitude > high);
  }
  atomicStore(&parents[at], parent);
}
