// y = scale × a × b or, with DIVIDE, scale × a ÷ b. A thread owns a quad.

#include "quads.wgsl"

struct Params {
  count: u32,
  columns: u32,
  scale: f32,
}

var<uniform> params: Params;
var<storage, read> a: array<vec4<a_t>>;
var<storage, read> b: array<vec4<b_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  // A row's padding holds zeros in a, and must not be divided by those in b.
  let other = select(vec4f(1), vec4f(b[at]), within(at % quads_in(params.columns), params.columns));
  var value = params.scale * vec4f(a[at]);
  if DIVIDE { value /= other; } else { value *= other; }
  y[at] = as_y(value);
}
