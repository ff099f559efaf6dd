// SwiGLU. Each row of x is a gate and then a value, `hidden` columns each, and y = silu(gate) × value.
// With BACKWARD, y is x's gradient: dy × value × silu′(gate) for the gate, and dy × silu(gate) for the value.
//
// A thread owns a quad of y. ALIGNED says that `hidden` is whole quads, so that no quad straddles the two halves.

#include "sigmoid.wgsl"

struct Params {
  count: u32,
  hidden: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

// `places` count values from the start of the tensor, padding included.
fn x_at(places: vec4u) -> vec4f {
  let quad = places / 4u;
  if ALIGNED { return vec4f(x[quad.x]); }
  let part = places % 4u;
  return vec4f(vec4(x[quad.x][part.x], x[quad.y][part.y], x[quad.z][part.z], x[quad.w][part.w]));
}

fn dy_at(places: vec4u) -> vec4f {
  let quad = places / 4u;
  if ALIGNED { return vec4f(dy[quad.x]); }
  let part = places % 4u;
  return vec4f(vec4(dy[quad.x][part.x], dy[quad.y][part.y], dy[quad.z][part.z], dy[quad.w][part.w]));
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let width = select(params.hidden, 2u * params.hidden, BACKWARD);
  let row = at / quads_in(width);
  let quad = at % quads_in(width);
  let columns = 4u * quad + vec4u(0, 1, 2, 3);
  let units = columns % params.hidden;

  let gates = 4u * row * quads_in(2u * params.hidden) + units;
  let gate = x_at(gates);
  let value = x_at(gates + params.hidden);
  var result = silu(gate) * value;
  if BACKWARD {
    let slope = select(silu(gate), value * silu_slope(gate), columns < vec4u(params.hidden));
    result = slope * dy_at(4u * row * quads_in(params.hidden) + units);
  }
  y[at] = as_y(masked(result, quad, width));
}
