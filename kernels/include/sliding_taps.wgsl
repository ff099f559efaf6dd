// The pixels under a window, kept in registers as it moves along a line, so that each is loaded once.
//
// The kernel defines KEEPS_TAPS, which is whether one place of the window has pixels in common with the
// next, and pixel_under(image, window, tap, quad).

#include "sliding.wgsl"

alias Taps = array<vec4f, TAPS>;

const KEPT_COLUMNS = select(0u, TAPS_ACROSS - min(STRIDE_X, TAPS_ACROSS), KEEPS_TAPS);
// How many places early a window must start, to be full at the first one that counts.
const RUN_UP = (KEPT_COLUMNS + STRIDE_X - 1u) / STRIDE_X;

fn slide(taps: ptr<function, Taps>, image: u32, window: vec2u, quad: u32) {
  for (var tap = 0u; tap < TAPS; tap++) { // unroll
    if tap % TAPS_ACROSS < KEPT_COLUMNS {
      (*taps)[tap] = (*taps)[min(tap + STRIDE_X, TAPS - 1u)];
    } else {
      (*taps)[tap] = pixel_under(image, window, tap, quad);
    }
  }
}
