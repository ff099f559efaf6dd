// Convolves each channel with a filter of its own, from weight [channels, height, width, 1].
// BACKWARD, the source is dy and the result is dx. A thread holds its four filters in registers.

#include "sliding_taps.wgsl"

var<storage, read> source: array<vec4<source_t>>;
var<storage, read> weight: array<vec4f>;
var<storage, read> bias: array<vec4f>;
var<storage, read_write> result: array<vec4<result_t>>;

// BACKWARD with a stride, each pixel of dx meets other taps than its neighbour.
const KEEPS_TAPS = !BACKWARD || STRIDE_X == 1u;

// BACKWARD, the taps go in reverse, so that they too move left as the window moves right.
fn filter_tap(tap: u32) -> u32 { return select(tap, TAPS - 1u - tap, BACKWARD); }

fn pixel_under(image: u32, window: vec2u, tap: u32, quad: u32) -> vec4f {
  let size = select(x_size(), y_size(), BACKWARD);
  let pixel = select(under(window, tap), over(window, filter_tap(tap)), BACKWARD);
  return select(vec4f(), vec4f(source[index_of(image, min(pixel, size - 1u), quad, size)]), all(pixel < size));
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let result_size = select(y_size(), x_size(), BACKWARD);
  let own = share_of(at, result_size);

  var filters: Taps;
  for (var i = 0u; i < 4u; i++) { // unroll
    let channel = 4u * own.quad + i;
    if channel < params.channels {
      for (var tap = 0u; tap < TAPS; tap++) { // unroll
        filters[tap][i] = weight[channel * TAPS + filter_tap(tap)].x;
      }
    }
  }

  var offset = vec4f();
  if BIAS { offset = bias[own.quad]; }
  var taps: Taps;
  for (var turn = own.start; turn < own.end + RUN_UP; turn++) {
    let pixel = vec2u(turn - RUN_UP, own.row);
    slide(&taps, own.image, pixel, own.quad);
    if turn < own.start + RUN_UP { continue; }
    var sum = offset;
    for (var tap = 0u; tap < TAPS; tap++) { // unroll
      sum = fma(filters[tap], taps[tap], sum);
    }
    let place = index_of(own.image, pixel, own.quad, result_size);
    if ACCUMULATE { sum += vec4f(result[place]); }
    result[place] = as_result(sum);
  }
}
