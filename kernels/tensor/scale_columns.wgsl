// y = x × weight along each row, plus a residual if there is one. A thread owns a quad.

struct Params {
  count: u32,
  quads: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> weight: array<vec4f>;
var<storage, read> residual: array<vec4<residual_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  var value = vec4f(x[at]) * weight[at % params.quads];
  if RESIDUAL { value += vec4f(residual[at]); }
  y[at] = as_y(value);
}
