// Zeroes each value with probability `rate`, and scales the rest to keep the mean. It is its own backward.
//
// A value's fate is a hash of its sample's key, the stream and its place in the sample, so no mask is
// stored, and a batch gives the same result whole or in micro-batches. A thread owns a quad.

struct Params {
  count: u32,
  sample_quads: u32,
  stream: u32,
  rate: f32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> keys: array<u32>;
var<storage, read_write> y: array<vec4<y_t>>;

// The same mixing as hash() in src/random.ts.
fn mix_in(state: vec4u, counter: vec4u) -> vec4u {
  var bits = (state ^ counter) * 0x85ebca6bu + 0x7f4a7c15u;
  bits = (bits ^ (bits >> vec4u(16))) * 0x7feb352du;
  bits = (bits ^ (bits >> vec4u(15))) * 0x846ca68bu;
  return bits ^ (bits >> vec4u(16));
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let sample = mix_in(mix_in(vec4u(0x9e3779b9u), vec4u(keys[at / params.sample_quads])), vec4u(params.stream));
  let bits = mix_in(sample, at % params.sample_quads * 4u + vec4u(0, 1, 2, 3));
  let draws = vec4f(bits >> vec4u(8)) * 0x1p-24f;
  y[at] = as_y(select(vec4f(), vec4f(x[at]) / (1 - params.rate), draws >= vec4f(params.rate)));
}
