// The softmax of each row. A team owns a row.

#include "logsumexp.wgsl"

struct Params {
  rows: u32,
  columns: u32,
}

var<uniform> params: Params;
var<storage, read> logits: array<vec4f>;
var<storage, read_write> probabilities: array<vec4f>;

fn run(group: u32, lane: u32) {
  let row = team_row(group, lane);
  if row >= params.rows { return; }
  let quads = quads_in(params.columns);
  let softmax = softmax_of(row, lane);
  for (var quad = lane % TEAM; quad < quads; quad += TEAM) {
    probabilities[row * quads + quad] = unnormalised(row, quad, softmax.peak) / softmax.mass;
  }
}
