// y = x σ(x), or with BACKWARD its gradient, dy σ(x) (1 + x (1 − σ(x))). A thread owns one quad of values.
// Both are 0 where x and dy are, so the padding of each row stays 0.

struct Params { count: u32 }

var<uniform> params: Params;
var<storage, read> x: array<vec4f>;
var<storage, read> dy: array<vec4f>;
var<storage, read_write> result: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  // Drivers assume that floats are finite, so exp must not overflow.
  let sigmoid = 1 / (1 + exp(min(-x[at], vec4f(80))));
  if BACKWARD {
    result[at] = dy[at] * sigmoid * (1 + x[at] * (1 - sigmoid));
  } else {
    result[at] = x[at] * sigmoid;
  }
}
