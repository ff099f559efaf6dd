// The gradient of each item's weight in its bag's sum: x[item] · dy[bag]. A thread owns an item.

#include "quads.wgsl"
#include "bags.wgsl"

struct Params {
  items: u32,
  quads: u32,
  bags: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> offsets: array<vec4u>;
var<storage, read> dy: array<vec4f>;
var<storage, read_write> weights_gradient: array<vec4f>;

fn run(group: u32, lane: u32) {
  let item = group * WORKGROUP + lane;
  if item >= params.items { return; }
  let bag = bag_of(item);
  var sum = vec4f();
  if bag < params.bags {
    for (var quad = 0u; quad < params.quads; quad++) {
      sum += vec4f(x[item * params.quads + quad]) * dy[bag * params.quads + quad];
    }
  }
  weights_gradient[item] = vec4f(total(sum), 0, 0, 0);
}
