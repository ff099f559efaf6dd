// GELU in its exact form, x Φ(x), and its slope.

#include "quads.wgsl"

// Φ, by formula 26.2.17 of Abramowitz and Stegun, whose error is under 7.5e-8.
fn normal_cdf(x: vec4f) -> vec4f {
  let t = 1 / (1 + 0.2316419 * abs(x));
  let series = t * (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
  let tail = normal_density(x) * series;
  return select(tail, 1 - tail, x > vec4f());
}

fn normal_density(x: vec4f) -> vec4f { return 0.3989422804 * decay(-0.5 * x * x); }

fn gelu(x: vec4f) -> vec4f { return x * normal_cdf(x); }

fn gelu_slope(x: vec4f) -> vec4f { return normal_cdf(x) + x * normal_density(x); }
