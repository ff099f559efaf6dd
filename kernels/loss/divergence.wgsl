// divergence = KL(wanted ‖ softmax(logits)) = Σ wanted × (log wanted − log softmax(logits)), for each row.
// With BACKWARD, the gradient instead: dy × scale × (softmax(logits) − wanted).
//
// `result` is [rows, 1] forward and [rows, columns] backward. A team owns a row.

#include "logsumexp.wgsl"

struct Params {
  rows: u32,
  columns: u32,
  // What the logits were multiplied by.
  scale: f32,
}

var<uniform> params: Params;
var<storage, read> logits: array<vec4f>;
var<storage, read> wanted: array<vec4f>;
var<storage, read> dy: array<vec4f>;
var<storage, read_write> result: array<vec4f>;

// Keeps 0 × log 0 at 0.
const SMALLEST_PROBABILITY = 1e-30;

fn run(group: u32, lane: u32) {
  let row = team_row(group, lane);
  if row >= params.rows { return; }
  let quads = quads_in(params.columns);
  let softmax = softmax_of(row, lane);

  var sums = vec4f();
  for (var quad = lane % TEAM; quad < quads; quad += TEAM) {
    let at = row * quads + quad;
    if BACKWARD {
      let probabilities = unnormalised(row, quad, softmax.peak) / softmax.mass;
      result[at] = dy[row].x * params.scale * (probabilities - wanted[at]);
    } else {
      let surprise = softmax.peak - logits[at] + log(softmax.mass);
      sums += wanted[at] * (log(max(wanted[at], vec4f(SMALLEST_PROBABILITY))) + surprise);
    }
  }
  if !BACKWARD {
    let divergence = total(team_sum(sums, lane));
    if lane % TEAM == 0u { result[row] = vec4f(divergence, 0, 0, 0); }
  }
}
