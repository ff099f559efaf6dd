// Batch norm in evaluation as x × scale + shift, for the epilogue of the convolution before it.
// `folded` is [2, channels]: the shifts, then the scales. A thread owns a quad of channels.

struct Params {
  quads: u32,
  epsilon: f32,
}

var<uniform> params: Params;
var<storage, read> weight: array<vec4f>;
var<storage, read> bias: array<vec4f>;
var<storage, read> running_mean: array<vec4f>;
var<storage, read> running_variance: array<vec4f>;
var<storage, read_write> folded: array<vec4f>;

fn run(group: u32, lane: u32) {
  let quad = group * WORKGROUP + lane;
  if quad >= params.quads { return; }
  let scale = weight[quad] * inverseSqrt(running_variance[quad] + params.epsilon);
  folded[quad] = bias[quad] - running_mean[quad] * scale;
  folded[params.quads + quad] = scale;
}
