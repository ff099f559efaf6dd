// The gradient of a depthwise convolution's weight, as [parts, channels, height, width, 1]: for each tap,
// Σ dy × the pixel of x under it. A thread owns a quad of channels, over one part of dy's lines.

#include "sliding.wgsl"

var<storage, read> x: array<vec4<x_t>>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read_write> weight_gradient: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let part = at / params.quads;
  let quad = at % params.quads;

  var sums: array<vec4f, TAPS>;
  for (var line = part * params.span; line < min((part + 1u) * params.span, params.lines); line++) {
    let image = line / params.y_height;
    for (var window = vec2u(0u, line % params.y_height); window.x < params.y_width; window.x++) {
      let gradient = vec4f(dy[index_of(image, window, quad, y_size())]);
      for (var tap = 0u; tap < TAPS; tap++) { // unroll
        let pixel = under(window, tap);
        if all(pixel < x_size()) {
          sums[tap] = fma(gradient, vec4f(x[index_of(image, pixel, quad, x_size())]), sums[tap]);
        }
      }
    }
  }

  for (var i = 0u; i < 4u && 4u * quad + i < params.channels; i++) {
    for (var tap = 0u; tap < TAPS; tap++) { // unroll
      let place = (part * params.channels + 4u * quad + i) * TAPS + tap;
      let sum = sums[tap];
      var value = vec4f(sum[i], 0, 0, 0);
      if ACCUMULATE { value += weight_gradient[place]; }
      weight_gradient[place] = value;
    }
  }
}
