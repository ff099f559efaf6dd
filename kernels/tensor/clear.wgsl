// y = 0. A thread owns a quad.

struct Params {
  count: u32,
}

var<uniform> params: Params;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at < params.count { y[at] = vec4<y_t>(); }
}
