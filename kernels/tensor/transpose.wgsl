// y [columns, rows] = xᵀ. A thread owns a block of 4 × 4.

#include "quads.wgsl"

struct Params {
  rows: u32,
  columns: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let x_quads = quads_in(params.columns);
  let y_quads = quads_in(params.rows);
  let at = group * WORKGROUP + lane;
  if at >= x_quads * y_quads { return; }
  let down = at % y_quads;
  let across = at / y_quads;

  var rows: mat4x4f;
  for (var i = 0u; i < 4u; i++) { // unroll
    rows[i] = vec4f(x[min(4u * down + i, params.rows - 1u) * x_quads + across]);
  }
  let columns = transpose(rows);
  for (var i = 0u; i < 4u; i++) { // unroll
    if 4u * across + i < params.columns { y[(4u * across + i) * y_quads + down] = as_y(masked(columns[i], down, params.rows)); }
  }
}
