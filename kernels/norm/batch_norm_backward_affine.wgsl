// The totals of batch norm's backward sums, Σ g and Σ g n, which are the gradients of its bias and weight.

#include "batch_norm_totals.wgsl"

var<storage, read_write> sums: array<vec4f>;
var<storage, read_write> weight_gradient: array<vec4f>;
var<storage, read_write> bias_gradient: array<vec4f>;

fn run(group: u32, lane: u32) {
  let quad = team_row(group, lane);
  if quad >= params.quads { return; }
  var total = totals(quad, lane);
  if lane % TEAM > 0u { return; }

  sums[quad] = total[0];
  sums[params.quads + quad] = total[1];
  if ACCUMULATE_BIAS { total[0] += bias_gradient[quad]; }
  if ACCUMULATE_WEIGHT { total[1] += weight_gradient[quad]; }
  if BIAS { bias_gradient[quad] = total[0]; }
  if WEIGHT { weight_gradient[quad] = total[1]; }
}
