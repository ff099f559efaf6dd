// Sums x [outer, length, quads] along its middle axis and scales it, into y [parts, outer, quads].
//
// A thread owns one quad of y, and so every `parts`th term. Several parts are summed by a second launch.

struct Params {
  outer: u32,
  length: u32,
  quads: u32,
  parts: u32,
  scale: f32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.parts * params.outer * params.quads { return; }
  let row = at / params.quads;
  let start = row % params.outer * params.length * params.quads + at % params.quads;

  var sum = vec4f();
  for (var term = row / params.outer; term < params.length; term += params.parts) {
    sum += vec4f(x[start + term * params.quads]);
  }
  sum *= params.scale;
  if ACCUMULATE { sum += vec4f(y[at]); }
  y[at] = as_y(sum);
}
