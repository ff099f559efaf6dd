// The gradient of a weight on each column, as in LayerScale: Σ dy × x over rows, as [parts, columns].
//
// A thread owns one quad of columns, over one part of the rows.

struct Params {
  rows: u32,
  quads: u32,
  parts: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read_write> weight_gradient: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.parts * params.quads { return; }

  var sum = vec4f();
  if ACCUMULATE { sum = weight_gradient[at]; }
  for (var index = at; index < params.rows * params.quads; index += params.parts * params.quads) {
    sum += vec4f(dy[index]) * vec4f(x[index]);
  }
  weight_gradient[at] = sum;
}
