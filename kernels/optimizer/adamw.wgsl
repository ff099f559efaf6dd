// AdamW, as in PyTorch. With m and v the bias-corrected running means of the gradient and its square:
//   weight = weight × (1 − rate × decay) − rate × m / (√v + epsilon)

#include "optimizer.wgsl"

struct Params {
  count: u32,
  clip: f32,
  // 1 − β, which f32 holds far more exactly than β.
  mean_rate: f32,
  square_rate: f32,
  epsilon: f32,
  weight_decay: f32,
}

var<uniform> params: Params;
// As optimizer_advance.wgsl keeps it: the first two are 1 − βᵗ after the steps so far.
var<storage, read> progress: vec4f;
var<storage, read_write> means: array<vec4f>;
var<storage, read_write> squares: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let gradient = take_gradient(at);
  if overflowed() { return; }

  let mean = means[at] + params.mean_rate * (gradient - means[at]);
  let square = squares[at] + params.square_rate * (gradient * gradient - squares[at]);
  means[at] = mean;
  squares[at] = square;
  let correction = progress.xy + vec2f(params.mean_rate, params.square_rate) * (1 - progress.xy);
  let change = mean / correction.x / (sqrt(square / correction.y) + params.epsilon);
  set_weight(at, weights[at] * (1 - learning_rate() * params.weight_decay) - learning_rate() * change);
}
