// The gradient of a depthwise convolution's weight, as [parts, channels, height, width, 1]: for each tap,
// Σ dy × the pixel of x under it. A thread owns a quad of channels, over one part of dy's lines.

#include "sliding_taps.wgsl"

var<storage, read> x: array<vec4<x_t>>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read_write> weight_gradient: array<vec4f>;

const KEEPS_TAPS = true;

fn pixel_under(image: u32, window: vec2u, tap: u32, quad: u32) -> vec4f {
  let pixel = under(window, tap);
  return select(vec4f(), vec4f(x[index_of(image, min(pixel, x_size() - 1u), quad, x_size())]), all(pixel < x_size()));
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let part = at / params.quads;
  let quad = at % params.quads;

  var sums: Taps;
  for (var line = part * params.span; line < min((part + 1u) * params.span, params.lines); line++) {
    let image = line / params.y_height;
    var taps = Taps();
    for (var turn = 0u; turn < params.y_width + RUN_UP; turn++) {
      let window = vec2u(turn - RUN_UP, line % params.y_height);
      slide(&taps, image, window, quad);
      if turn < RUN_UP { continue; }
      let gradient = vec4f(dy[index_of(image, window, quad, y_size())]);
      for (var tap = 0u; tap < TAPS; tap++) { // unroll
        sums[tap] = fma(gradient, taps[tap], sums[tap]);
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
