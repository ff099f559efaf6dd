// y = relu((x − mean) / deviation × weight + bias + residual), for each channel. The last two are optional.

#include "batch_norm.wgsl"

var<storage, read> x: array<vec4<x_t>>;
var<storage, read> statistics: array<vec4f>;
var<storage, read> weight: array<vec4f>;
var<storage, read> bias: array<vec4f>;
var<storage, read> residual: array<vec4<residual_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let own = share_of(group, lane);
  let norm = mat4x4f(statistics[own.quad], statistics[params.quads + own.quad], weight[own.quad], bias[own.quad]);
  for (var row = own.start; row < own.end; row++) {
    let at = row * params.quads + own.quad;
    var value = fma((vec4f(x[row * params.x_quads + own.quad]) - norm[0]) * norm[1], norm[2], norm[3]);
    if RESIDUAL { value += vec4f(residual[at]); }
    if RELU { value = max(value, vec4f()); }
    y[at] = as_y(value);
  }
}
