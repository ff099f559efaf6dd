// What the optimizers share. Each is one pass over a chunk of parameters, a quad a thread.

var<storage, read> learning_rate: f32;
var<storage, read> loss_scale: f32;
var<storage, read> overflowed: u32;
var<storage, read_write> weights: array<vec4f>;
var<storage, read_write> gradients: array<vec4f>;

// The true gradient, clipped. Its place is left at zero, since backward passes add to it.
fn take_gradient(at: u32) -> vec4f {
  let gradient = gradients[at] / loss_scale;
  gradients[at] = vec4f();
  if params.clip > 0 { return clamp(gradient, vec4f(-params.clip), vec4f(params.clip)); }
  return gradient;
}
