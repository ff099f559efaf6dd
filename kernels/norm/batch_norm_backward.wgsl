// dx = (g − mean(g) − n × mean(g n)) × weight / deviation, where n is x normalised, and g is dy wherever the
// ReLU let it through. The two means are there only in TRAINING, when the statistics depend on x.

#include "batch_norm.wgsl"

var<storage, read> x: array<vec4<x_t>>;
var<storage, read> statistics: array<vec4f>;
var<storage, read> weight: array<vec4f>;
var<storage, read> bias: array<vec4f>;
var<storage, read> sums: array<vec4f>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read_write> x_gradient: array<vec4<x_gradient_t>>;

fn run(group: u32, lane: u32) {
  let own = share_of(group, lane);
  let norm = mat4x4f(statistics[own.quad], statistics[params.quads + own.quad], weight[own.quad], bias[own.quad]);
  var means = mat2x4f();
  if TRAINING { means = mat2x4f(sums[own.quad], sums[params.quads + own.quad]) * (1 / params.count); }

  for (var row = own.start; row < own.end; row++) {
    let at = row * params.x_quads + own.quad;
    let n = (vec4f(x[at]) - norm[0]) * norm[1];
    var g = vec4f(dy[row * params.quads + own.quad]);
    if RELU { g = select(vec4f(), g, fma(n, norm[2], norm[3]) > vec4f()); }
    var value = (g - means[0] - n * means[1]) * norm[2] * norm[1];
    if ACCUMULATE { value += vec4f(x_gradient[at]); }
    x_gradient[at] = as_x_gradient(value);
  }
}
