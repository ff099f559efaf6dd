// y = f(x), where f is EXP, LOG, SIGMOID or else tanh. BACKWARD, y = dy × f′(x). A thread owns a quad.
//
// Drivers assume that floats are finite, so the inputs of exp and log are bounded to where their results are.

#include "sigmoid.wgsl"

struct Params {
  count: u32,
  columns: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

const LARGEST_EXPONENT = 87f;
const SMALLEST_ARGUMENT = 1e-30f;

fn value_at(x: vec4f) -> vec4f {
  if EXP { return decay(min(x, vec4f(LARGEST_EXPONENT))); }
  if LOG { return log(max(x, vec4f(SMALLEST_ARGUMENT))); }
  if SIGMOID { return sigmoid(x); }
  // Near 0, the difference of two sigmoids would lose most of its digits.
  let series = x * (1 + x * x * (-1 / 3f + x * x * (2 / 15f)));
  return select(sigmoid(2 * x) - sigmoid(-2 * x), series, abs(x) < vec4f(0.1));
}

fn slope_at(x: vec4f) -> vec4f {
  if EXP { return value_at(x); }
  if LOG { return select(vec4f(), 1 / max(x, vec4f(SMALLEST_ARGUMENT)), x > vec4f(SMALLEST_ARGUMENT)); }
  if SIGMOID { return sigmoid_slope(x); }
  return 4 * sigmoid_slope(2 * x);
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  var value: vec4f;
  if BACKWARD { value = vec4f(dy[at]) * slope_at(vec4f(x[at])); } else { value = value_at(vec4f(x[at])); }
  y[at] = as_y(masked(value, at % quads_in(params.columns), params.columns));
}
