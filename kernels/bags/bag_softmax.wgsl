// A softmax over each bag's items, from the bag's peak and its sum. A thread owns an item.
//
//   forward    y = exp(x − peaks[bag]) / sums[bag], where x is the scores and the sum is of that numerator
//   BACKWARD   y = x × (dy − sums[bag]), where x is the forward result and the sum is of x × dy

#include "quads.wgsl"
#include "bags.wgsl"

struct Params {
  items: u32,
  bags: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4f>;
var<storage, read> offsets: array<vec4u>;
var<storage, read> peaks: array<vec4f>;
var<storage, read> sums: array<vec4f>;
var<storage, read> dy: array<vec4f>;
var<storage, read_write> y: array<vec4f>;

fn run(group: u32, lane: u32) {
  let item = group * WORKGROUP + lane;
  if item >= params.items { return; }
  let bag = bag_of(item);
  var result = 0f;
  if bag < params.bags {
    if BACKWARD {
      result = x[item].x * (dy[item].x - sums[bag].x);
    } else {
      result = decay(x[item] - peaks[bag]).x / sums[bag].x;
    }
  }
  y[item] = vec4f(result, 0, 0, 0);
}
