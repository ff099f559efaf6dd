// What the optimizers share. Each is one pass over a chunk of parameters, a quad a thread.

// The bits of the learning rate, and whether any gradient overflowed.
var<storage, read> this_step: vec2u;
var<storage, read> loss_scale: f32;
var<storage, read_write> weights: array<vec4f>;
var<storage, read_write> gradients: array<vec4f>;
// With F16_COPY, the copy of the weights that mixed precision's products read.
var<storage, read_write> f16_copy: array<vec4<f16_copy_t>>;

fn learning_rate() -> f32 { return bitcast<f32>(this_step.x); }

fn overflowed() -> bool { return this_step.y != 0u; }

fn set_weight(at: u32, weight: vec4f) {
  weights[at] = weight;
  if F16_COPY { f16_copy[at] = as_f16_copy(weight); }
}

// The true gradient, clipped. Its place is left at zero, since backward passes add to it.
fn take_gradient(at: u32) -> vec4f {
  let gradient = gradients[at] / loss_scale;
  gradients[at] = vec4f();
  if params.clip > 0 { return clamp(gradient, vec4f(-params.clip), vec4f(params.clip)); }
  return gradient;
}
