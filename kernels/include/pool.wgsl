// What both directions of pooling share.

#include "sliding.wgsl"

// What an average divides by.
fn taps_counted(window: vec2u) -> f32 {
  if COUNT_PADDING { return f32(TAPS); }
  let corner = vec2i(under(window, 0u));
  let extent = min(corner + vec2i(vec2u(TAPS_ACROSS, TAPS_DOWN)), vec2i(x_size())) - max(corner, vec2i());
  return f32(extent.x * extent.y);
}

// `winners` is [images, height, width, quads]: for each channel a byte, which is the tap that was largest.
fn winner_index(image: u32, window: vec2u, quad: u32) -> u32 {
  return ((image * params.y_height + window.y) * params.y_width + window.x) * ((params.quads + 3u) & ~3u) + quad;
}

const BYTE_SHIFTS = vec4u(0, 8, 16, 24);
