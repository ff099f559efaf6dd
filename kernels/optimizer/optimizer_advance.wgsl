// Ends an optimizer step, in one thread. A step that overflowed was skipped, and halves the loss scale;
// enough clean ones in a row double it.
//
// Only the GPU knows which steps were skipped, so Adam's 1 − βᵗ is kept here, as a running mean of ones.
// That also avoids pow(), which some drivers get right to only four digits.

struct Params {
  mean_rate: f32,
  square_rate: f32,
  growth_interval: f32,
  largest_scale: f32,
}

var<uniform> params: Params;
// (1 − β₁ᵗ, 1 − β₂ᵗ, clean steps at this scale, skipped steps)
var<storage, read_write> progress: vec4f;
var<storage, read_write> loss_scale: f32;
// The second is whether any gradient overflowed.
var<storage, read> this_step: vec2u;

fn run(group: u32, lane: u32) {
  let before = progress;
  if this_step.y != 0u {
    loss_scale = max(0.5 * loss_scale, 1);
    progress = vec4f(before.xy, 0, before.w + 1);
    return;
  }

  var clean = before.z + 1;
  if clean >= params.growth_interval {
    loss_scale = min(2 * loss_scale, params.largest_scale);
    clean = 0;
  }
  progress = vec4f(before.xy + vec2f(params.mean_rate, params.square_rate) * (1 - before.xy), clean, before.w);
}
