// SGD with momentum and L2 decay, as in PyTorch:
//   velocity = momentum × velocity + gradient + decay × weight,   weight −= rate × velocity

#include "optimizer.wgsl"

struct Params {
  count: u32,
  clip: f32,
  momentum: f32,
  weight_decay: f32,
}

var<uniform> params: Params;
var<storage, read_write> velocities: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let gradient = take_gradient(at);
  if overflowed() { return; }

  let weight = weights[at];
  let velocity = params.momentum * velocities[at] + gradient + params.weight_decay * weight;
  velocities[at] = velocity;
  set_weight(at, weight - learning_rate() * velocity);
}
