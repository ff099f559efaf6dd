// The same values in rows of another length, where that moves the rows' padding. A thread owns a quad of y.

#include "quads.wgsl"

struct Params {
  count: u32,
  x_columns: u32,
  y_columns: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<x_t>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let quads = quads_in(params.y_columns);

  var values = vec4<y_t>();
  for (var i = 0u; i < 4u; i++) { // unroll
    let column = at % quads * 4u + i;
    let place = at / quads * params.y_columns + column;
    if column < params.y_columns {
      values[i] = y_t(x[place / params.x_columns * 4u * quads_in(params.x_columns) + place % params.x_columns]);
    }
  }
  y[at] = values;
}
