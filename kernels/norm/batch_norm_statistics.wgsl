// Each channel's mean and reciprocal deviation. In TRAINING they are the batch's, and the running mean and
// the running, unbiased variance move towards them. Otherwise they are the running ones.

#include "batch_norm_totals.wgsl"

var<storage, read> first: array<vec4<first_t>>;
var<storage, read_write> running_mean: array<vec4f>;
var<storage, read_write> running_variance: array<vec4f>;
var<storage, read_write> statistics: array<vec4f>;

fn run(group: u32, lane: u32) {
  let quad = team_row(group, lane);
  if quad >= params.quads { return; }
  var sums = mat2x4f();
  if TRAINING { sums = totals(quad, lane); }
  if lane % TEAM > 0u { return; }

  var mean = running_mean[quad];
  var variance = running_variance[quad];
  if TRAINING {
    let offset = sums[0] / params.count;
    mean = vec4f(first[quad]) + offset;
    variance = max(sums[1] / params.count - offset * offset, vec4f());
    running_mean[quad] = mix(running_mean[quad], mean, params.momentum);
    running_variance[quad] = mix(running_variance[quad], variance * params.count / (params.count - 1), params.momentum);
  }
  statistics[quad] = mean;
  statistics[params.quads + quad] = inverseSqrt(variance + params.epsilon);
}
