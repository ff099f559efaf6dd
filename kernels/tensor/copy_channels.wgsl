// Copies a run of quads from each row of x to each row of y. A thread owns a quad.

struct Params {
  count: u32,
  quads: u32,
  x_quads: u32,
  x_start: u32,
  y_quads: u32,
  y_start: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let row = at / params.quads;
  let quad = at - row * params.quads;
  let place = row * params.y_quads + params.y_start + quad;

  var value = vec4f(x[row * params.x_quads + params.x_start + quad]);
  if ACCUMULATE { value += vec4f(y[place]); }
  y[place] = as_y(value);
}
