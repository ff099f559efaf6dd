// distance = 1 − cos, where cos = a·b / (‖a‖ ‖b‖), for each pair of rows.
// With BACKWARD, the gradient for a instead: −dy × (b / (‖a‖ ‖b‖) − cos × a / ‖a‖²).
//
// `result` is [rows, 1] forward and [rows, columns] backward. A team owns a row.

#include "quads.wgsl"

struct Params {
  rows: u32,
  columns: u32,
}

var<uniform> params: Params;
var<storage, read> a: array<vec4f>;
var<storage, read> b: array<vec4f>;
var<storage, read> dy: array<vec4f>;
var<storage, read_write> result: array<vec4f>;

// As in PyTorch, so that a row of zeros divides nothing by zero.
const SMALLEST_NORM = 1e-8;

fn run(group: u32, lane: u32) {
  let row = team_row(group, lane);
  if row >= params.rows { return; }
  let start = row * quads_in(params.columns);
  let end = start + quads_in(params.columns);

  var products = vec4f();
  for (var at = start + lane % TEAM; at < end; at += TEAM) {
    products += vec4f(dot(a[at], a[at]), dot(b[at], b[at]), dot(a[at], b[at]), 0);
  }
  products = team_sum(products, lane);
  let norms = max(sqrt(products.xy), vec2f(SMALLEST_NORM));
  let cosine = products.z / (norms.x * norms.y);

  if BACKWARD {
    for (var at = start + lane % TEAM; at < end; at += TEAM) {
      result[at] = dy[row].x * (cosine * a[at] / norms.x - b[at] / norms.y) / norms.x;
    }
  } else if lane % TEAM == 0u {
    result[row] = vec4f(1 - cosine, 0, 0, 0);
  }
}
