// heat[image, place] = max(0, Σ weights[image, channel] × activations[image, place, channel])
//
// A thread owns a quad of places.

#include "quads.wgsl"

struct Params {
  count: u32,
  places: u32,
  channel_quads: u32,
}

var<uniform> params: Params;
var<storage, read> activations: array<vec4<activations_t>>;
var<storage, read> weights: array<vec4f>;
var<storage, read_write> heat: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let image = at / quads_in(params.places);
  let quad = at % quads_in(params.places);

  var sums = vec4f();
  for (var i = 0u; i < 4u; i++) { // unroll
    let place = image * params.places + min(4u * quad + i, params.places - 1u);
    for (var k = 0u; k < params.channel_quads; k++) {
      sums[i] += dot(weights[image * params.channel_quads + k], vec4f(activations[place * params.channel_quads + k]));
    }
  }
  heat[at] = masked(max(sums, vec4f()), quad, params.places);
}
