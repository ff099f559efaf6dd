// LayerNorm's gradients, from one reading of x and dy. With n the normalised row and g = dy × weight:
//   x_gradient = (g − mean(g) − n × mean(g × n)) / deviation
//   weight_gradient = Σ dy × n,   bias_gradient = Σ dy,   over rows
//
// A team of TEAM threads takes a row at a time, and each thread holds SLICES of its quads. A workgroup's
// teams take `span` rows in all, whose sums are one part of the last two, which are [parts, columns].

#include "quads.wgsl"

struct Params {
  rows: u32,
  columns: u32,
  span: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> weight: array<vec4f>;
var<storage, read> statistics: array<vec2f>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read_write> x_gradient: array<vec4<x_gradient_t>>;
// With F16_COPY, an f16 copy of x_gradient, for the products that read it next.
var<storage, read_write> f16_copy: array<vec4<f16_copy_t>>;
var<storage, read_write> weight_gradient: array<vec4f>;
var<storage, read_write> bias_gradient: array<vec4f>;

const TEAMS = WORKGROUP / TEAM;

alias Slices = array<vec4f, SLICES>;

var<workgroup> shares: array<vec4f, WORKGROUP>;

// The sum of the values of `count` threads, which are `step` apart.
fn sum_among(value: vec4f, lane: u32, first: u32, count: u32, step: u32) -> vec4f {
  workgroupBarrier();
  shares[lane] = value;
  workgroupBarrier();
  var sum = vec4f();
  for (var i = 0u; i < count; i++) { sum += shares[first + i * step]; }
  return sum;
}

fn run(group: u32, lane: u32) {
  let quads = quads_in(params.columns);
  let end = min((group + 1u) * params.span, params.rows);
  var weights: Slices;
  for (var slice = 0u; slice < SLICES; slice++) { // unroll
    weights[slice] = weight[min(slice * TEAM + lane % TEAM, quads - 1u)];
  }

  var weight_sums: Slices;
  var bias_sums: Slices;
  for (var first = group * params.span; first < end; first += TEAMS) {
    let present = first + lane / TEAM < end;
    let row = min(first + lane / TEAM, end - 1u);
    let mean = statistics[row].x;
    let scale = statistics[row].y;
    var normalised = Slices();
    var weighted = Slices();
    var earlier = Slices();
    var sums = vec4f();
    for (var slice = 0u; slice < SLICES; slice++) { // unroll
      let quad = slice * TEAM + lane % TEAM;
      let at = row * quads + min(quad, quads - 1u);
      let gradient = select(vec4f(), vec4f(dy[at]), present & (quad < quads));
      if ACCUMULATE { earlier[slice] = vec4f(x_gradient[at]); }
      normalised[slice] = (vec4f(x[at]) - mean) * scale;
      weighted[slice] = gradient * weights[slice];
      weight_sums[slice] += gradient * normalised[slice];
      bias_sums[slice] += gradient;
      sums += vec4f(total(weighted[slice]), dot(weighted[slice], normalised[slice]), 0, 0);
    }
    if !INPUT { continue; }

    let means = sum_among(sums, lane, lane / TEAM * TEAM, TEAM, 1u) / f32(params.columns);
    for (var slice = 0u; slice < SLICES; slice++) { // unroll
      let quad = slice * TEAM + lane % TEAM;
      let value = masked((weighted[slice] - means.x - normalised[slice] * means.y) * scale, quad, params.columns);
      if present & (quad < quads) {
        x_gradient[row * quads + quad] = as_x_gradient(earlier[slice] + value);
        if F16_COPY { f16_copy[row * quads + quad] = as_f16_copy(earlier[slice] + value); }
      }
    }
  }

  for (var slice = 0u; slice < SLICES; slice++) { // unroll
    var weight_sum = weight_sums[slice];
    var bias_sum = bias_sums[slice];
    if WEIGHT && TEAMS > 1u { weight_sum = sum_among(weight_sum, lane, lane % TEAM, TEAMS, TEAM); }
    if BIAS && TEAMS > 1u { bias_sum = sum_among(bias_sum, lane, lane % TEAM, TEAMS, TEAM); }
    let quad = slice * TEAM + lane;
    if lane < TEAM && quad < quads {
      let at = group * quads + quad;
      if ACCUMULATE_WEIGHT { weight_sum += weight_gradient[at]; }
      if ACCUMULATE_BIAS { bias_sum += bias_gradient[at]; }
      if WEIGHT { weight_gradient[at] = weight_sum; }
      if BIAS { bias_gradient[at] = bias_sum; }
    }
  }
}
