// y[outer, i, quad] = scale × x[outer, start + i × step, quad], or 0 where x has no such place.
//
// So it slices, pads (a negative start), repeats (a step of 0), converts and, with ACCUMULATE, adds.
// A thread owns a quad of y.

struct Params {
  count: u32,
  quads: u32,
  x_length: u32,
  y_length: u32,
  start: i32,
  step: i32,
  scale: f32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let row = at / params.quads;
  let source = params.start + i32(row % params.y_length) * params.step;

  var value = vec4f();
  if source >= 0 && u32(source) < params.x_length {
    let index = (row / params.y_length * params.x_length + u32(source)) * params.quads + at % params.quads;
    value = params.scale * vec4f(x[index]);
  }
  if ACCUMULATE { value += vec4f(y[at]); }
  y[at] = as_y(value);
}
