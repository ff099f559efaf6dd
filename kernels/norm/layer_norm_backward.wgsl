// LayerNorm's gradient for its input. With n the normalised row and g = dy × weight:
//   dx = (g − mean(g) − n × mean(g × n)) / deviation
//
// A team owns a row.

#include "quads.wgsl"

struct Params {
  rows: u32,
  columns: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> weight: array<vec4f>;
var<storage, read> statistics: array<vec2f>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read_write> dx: array<vec4<dx_t>>;

fn run(group: u32, lane: u32) {
  let row = team_row(group, lane);
  if row >= params.rows { return; }
  let quads = quads_in(params.columns);
  let start = row * quads;
  let mean = statistics[row].x;
  let scale = statistics[row].y;

  var sums = vec4f();
  for (var quad = lane % TEAM; quad < quads; quad += TEAM) {
    let g = vec4f(dy[start + quad]) * weight[quad];
    sums += vec4f(total(g), dot(g, (vec4f(x[start + quad]) - mean) * scale), 0, 0);
  }
  let means = team_sum(sums, lane) / f32(params.columns);

  for (var quad = lane % TEAM; quad < quads; quad += TEAM) {
    let g = vec4f(dy[start + quad]) * weight[quad];
    let normalised = (vec4f(x[start + quad]) - mean) * scale;
    var value = masked((g - means.x - normalised * means.y) * scale, quad, params.columns);
    if ACCUMULATE { value += vec4f(dx[start + quad]); }
    dx[start + quad] = vec4<dx_t>(value);
  }
}
