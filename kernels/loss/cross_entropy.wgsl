// loss = −weight × log softmax(logits)[label], for each row, where weight is that of the label's class.
// With BACKWARD, the gradient instead: dy × weight × (softmax(logits) − one_hot(label)).
// With SMOOTHED, a share of the one-hot target is spread evenly over all classes.
//
// `result` is [rows, 1] forward and [rows, columns] backward. A team owns a row.

#include "logsumexp.wgsl"

struct Params {
  rows: u32,
  columns: u32,
  smoothing: f32,
}

var<uniform> params: Params;
var<storage, read> logits: array<vec4f>;
var<storage, read> labels: array<u32>;
var<storage, read> class_weights: array<f32>;
var<storage, read> dy: array<vec4f>;
var<storage, read_write> result: array<vec4f>;

fn wanted(quad: u32, label: u32) -> vec4f {
  let one_hot = vec4f(4u * quad + vec4u(0, 1, 2, 3) == vec4u(label));
  if !SMOOTHED { return one_hot; }
  return masked(mix(one_hot, vec4f(1 / f32(params.columns)), params.smoothing), quad, params.columns);
}

fn run(group: u32, lane: u32) {
  let row = team_row(group, lane);
  if row >= params.rows { return; }
  let quads = quads_in(params.columns);
  let softmax = softmax_of(row, lane);
  let label = min(labels[row], params.columns - 1u);
  var weight = 1f;
  if WEIGHTED { weight = class_weights[label]; }

  if BACKWARD {
    for (var quad = lane % TEAM; quad < quads; quad += TEAM) {
      let probabilities = unnormalised(row, quad, softmax.peak) / softmax.mass;
      result[row * quads + quad] = dy[row].x * weight * (probabilities - wanted(quad, label));
    }
  } else if lane % TEAM == 0u {
    var logit = logits[row * quads + label / 4u][label % 4u];
    if SMOOTHED {
      logit = 0;
      for (var quad = 0u; quad < quads; quad++) { logit += dot(wanted(quad, label), logits[row * quads + quad]); }
    }
    result[row] = vec4f(weight * (softmax.peak - logit + log(softmax.mass)), 0, 0, 0);
  }
}
