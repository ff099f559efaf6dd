// The two sums that batch norm needs of each channel, over each part of the rows, as [parts, 2, channels].
//   forward:   Σ d and Σ d², where d is x less its first row: so a large mean does not cancel the variance
//   BACKWARD:  Σ g and Σ g n, where n is x normalised, and g is dy wherever the ReLU let it through

#include "batch_norm.wgsl"

var<storage, read> x: array<vec4<x_t>>;
var<storage, read> first: array<vec4<first_t>>;
var<storage, read> statistics: array<vec4f>;
var<storage, read> weight: array<vec4f>;
var<storage, read> bias: array<vec4f>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read_write> partials: array<vec4f>;

fn run(group: u32, lane: u32) {
  let own = share_of(group, lane);
  if own.part >= params.parts { return; }

  var sums = mat2x4f();
  if BACKWARD {
    let norm = mat4x4f(statistics[own.quad], statistics[params.quads + own.quad], weight[own.quad], bias[own.quad]);
    for (var row = own.start; row < own.end; row++) {
      let n = (vec4f(x[row * params.x_quads + own.quad]) - norm[0]) * norm[1];
      var g = vec4f(dy[row * params.quads + own.quad]);
      if RELU { g = select(vec4f(), g, fma(n, norm[2], norm[3]) > vec4f()); }
      sums += mat2x4f(g, g * n);
    }
  } else {
    let centre = vec4f(first[own.quad]);
    for (var row = own.start; row < own.end; row++) {
      let d = vec4f(x[row * params.x_quads + own.quad]) - centre;
      sums += mat2x4f(d, d * d);
    }
  }

  let at = 2u * own.part * params.quads + own.quad;
  if ACCUMULATE { sums += mat2x4f(partials[at], partials[at + params.quads]); }
  partials[at] = sums[0];
  partials[at + params.quads] = sums[1];
}
