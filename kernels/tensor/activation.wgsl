// y = f(scale × x + residual), where f is GELU, SILU or else ReLU. BACKWARD, y = dy × f′(x). A thread owns a quad.

#include "gelu.wgsl"
#include "sigmoid.wgsl"

struct Params {
  count: u32,
  scale: f32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> residual: array<vec4<residual_t>>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

fn activated(value: vec4f) -> vec4f {
  if GELU { return gelu(value); }
  if SILU { return silu(value); }
  return max(value, vec4f());
}

fn slope(value: vec4f) -> vec4f {
  if GELU { return gelu_slope(value); }
  if SILU { return silu_slope(value); }
  return select(vec4f(), vec4f(1), value > vec4f());
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  var value = params.scale * vec4f(x[at]);
  if RESIDUAL { value += vec4f(residual[at]); }
  if BACKWARD {
    value = vec4f(dy[at]) * slope(value);
  } else {
    value = activated(value);
  }
  y[at] = as_y(value);
}
