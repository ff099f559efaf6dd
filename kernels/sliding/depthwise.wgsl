// Convolves each channel with a filter of its own, from weight [channels, height, width, 1].
// BACKWARD, the source is dy and the result is dx. A thread holds its four filters in registers.

#include "sliding.wgsl"

var<storage, read> source: array<vec4<source_t>>;
var<storage, read> weight: array<vec4f>;
var<storage, read> bias: array<vec4f>;
var<storage, read_write> result: array<vec4<result_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let source_size = select(x_size(), y_size(), BACKWARD);
  let result_size = select(y_size(), x_size(), BACKWARD);
  let own = share_of(at, result_size);

  var filters: array<vec4f, TAPS>;
  for (var i = 0u; i < 4u; i++) { // unroll
    let channel = 4u * own.quad + i;
    if channel < params.channels {
      for (var tap = 0u; tap < TAPS; tap++) { // unroll
        filters[tap][i] = weight[channel * TAPS + tap].x;
      }
    }
  }

  for (var column = own.start; column < own.end; column++) {
    let pixel = vec2u(column, own.row);
    var sum = vec4f();
    if BIAS { sum = bias[own.quad]; }
    for (var tap = 0u; tap < TAPS; tap++) { // unroll
      let other = select(under(pixel, tap), over(pixel, tap), BACKWARD);
      if all(other < source_size) {
        sum = fma(filters[tap], vec4f(source[index_of(own.image, other, own.quad, source_size)]), sum);
      }
    }
    let place = index_of(own.image, pixel, own.quad, result_size);
    if ACCUMULATE { sum += vec4f(result[place]); }
    result[place] = as_result(sum);
  }
}
