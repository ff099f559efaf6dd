// x_gradient = p × (dy − Σ p × dy), along each row of probabilities p. A team owns a row.

#include "quads.wgsl"

struct Params {
  rows: u32,
  columns: u32,
}

var<uniform> params: Params;
var<storage, read> probabilities: array<vec4f>;
var<storage, read> dy: array<vec4f>;
var<storage, read_write> x_gradient: array<vec4f>;

fn run(group: u32, lane: u32) {
  let row = team_row(group, lane);
  if row >= params.rows { return; }
  let start = row * quads_in(params.columns);
  let end = start + quads_in(params.columns);

  var sum = vec4f();
  for (var at = start + lane % TEAM; at < end; at += TEAM) { sum += probabilities[at] * dy[at]; }
  let expected = total(team_sum(sum, lane));
  for (var at = start + lane % TEAM; at < end; at += TEAM) { x_gradient[at] = probabilities[at] * (dy[at] - expected); }
}
