// y = (x − mean) / √(variance + epsilon) × weight + bias, along each row.
//
// A team owns a row, and saves its mean and its reciprocal deviation in f32.

#include "quads.wgsl"

struct Params {
  rows: u32,
  columns: u32,
  epsilon: f32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> weight: array<vec4f>;
var<storage, read> bias: array<vec4f>;
var<storage, read_write> y: array<vec4<y_t>>;
var<storage, read_write> statistics: array<vec2f>;

fn run(group: u32, lane: u32) {
  let row = team_row(group, lane);
  if row >= params.rows { return; }
  let quads = quads_in(params.columns);
  let start = row * quads;

  var sum = vec4f();
  for (var quad = lane % TEAM; quad < quads; quad += TEAM) { sum += vec4f(x[start + quad]); }
  let mean = total(team_sum(sum, lane)) / f32(params.columns);

  var squares = vec4f();
  for (var quad = lane % TEAM; quad < quads; quad += TEAM) {
    let centred = masked(vec4f(x[start + quad]) - mean, quad, params.columns);
    squares += centred * centred;
  }
  let scale = inverseSqrt(total(team_sum(squares, lane)) / f32(params.columns) + params.epsilon);

  for (var quad = lane % TEAM; quad < quads; quad += TEAM) {
    y[start + quad] = as_y((vec4f(x[start + quad]) - mean) * scale * weight[quad] + bias[quad]);
  }
  if lane % TEAM == 0u { statistics[row] = vec2f(mean, scale); }
}
