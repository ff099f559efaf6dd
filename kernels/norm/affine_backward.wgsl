// The gradients of a weight and a bias that act on each column, as in LayerNorm and LayerScale:
//   weight_gradient = Σ dy × n,   bias_gradient = Σ dy,   over rows, where n is x, normalised or not.
//
// A thread owns one quad of columns, over one part of the rows. Both outputs are [parts, columns].

struct Params {
  rows: u32,
  quads: u32,
  parts: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> statistics: array<vec2f>;
var<storage, read> dy: array<vec4<dy_t>>;
var<storage, read_write> weight_gradient: array<vec4f>;
var<storage, read_write> bias_gradient: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.parts * params.quads { return; }

  var weight_sum = vec4f();
  var bias_sum = vec4f();
  for (var row = at / params.quads; row < params.rows; row += params.parts) {
    let index = row * params.quads + at % params.quads;
    var value = vec4f(x[index]);
    if NORMALISED { value = (value - statistics[row].x) * statistics[row].y; }
    let gradient = vec4f(dy[index]);
    weight_sum += gradient * value;
    bias_sum += gradient;
  }

  if ACCUMULATE_WEIGHT { weight_sum += weight_gradient[at]; }
  if ACCUMULATE_BIAS { bias_sum += bias_gradient[at]; }
  if WEIGHT { weight_gradient[at] = weight_sum; }
  if BIAS { bias_gradient[at] = bias_sum; }
}
