// The logistic function, SiLU, which is x σ(x), and their slopes.

#include "quads.wgsl"

fn sigmoid(x: vec4f) -> vec4f {
  let small = decay(-abs(x));
  return select(small, vec4f(1), x > vec4f()) / (1 + small);
}

fn sigmoid_slope(x: vec4f) -> vec4f { return sigmoid(x) * sigmoid(-x); }

fn silu(x: vec4f) -> vec4f { return x * sigmoid(x); }

fn silu_slope(x: vec4f) -> vec4f { return sigmoid(x) + x * sigmoid_slope(x); }
