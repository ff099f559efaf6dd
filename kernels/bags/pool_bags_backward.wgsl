// Gives each item its share of its bag's gradient: dy [bags, width] to x_gradient [items, width]. A thread owns a quad.
//
// The share is 1 / the bag's size, or with
//   WEIGHTED   weights[item]
//   MAX        1 / ties[bag] where x is the bag's peak, and else 0

#include "bags.wgsl"

struct Params {
  count: u32,
  quads: u32,
  bags: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> offsets: array<vec4u>;
var<storage, read> weights: array<vec4f>;
var<storage, read> peaks: array<vec4f>;
var<storage, read> ties: array<vec4f>;
var<storage, read> dy: array<vec4f>;
var<storage, read_write> x_gradient: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let item = at / params.quads;
  let bag = bag_of(item);
  if bag == params.bags {
    x_gradient[at] = vec4f();
    return;
  }
  let pooled = bag * params.quads + at % params.quads;
  var share = vec4f(1 / f32(size_of(bag)));
  if WEIGHTED { share = vec4f(weights[item].x); }
  if MAX { share = select(vec4f(), 1 / max(ties[pooled], vec4f(1)), vec4f(x[at]) == peaks[pooled]); }
  x_gradient[at] = share * dy[pooled];
}
