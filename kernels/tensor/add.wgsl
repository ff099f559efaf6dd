// y = the sum of TERMS tensors, from 2 to 4. A thread owns a quad.

struct Params {
  count: u32,
}

var<uniform> params: Params;
var<storage, read> first: array<vec4<first_t>>;
var<storage, read> second: array<vec4<second_t>>;
var<storage, read> third: array<vec4<third_t>>;
var<storage, read> fourth: array<vec4<fourth_t>>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  var sum = vec4f(first[at]) + vec4f(second[at]);
  if TERMS > 2u { sum += vec4f(third[at]); }
  if TERMS > 3u { sum += vec4f(fourth[at]); }
  y[at] = as_y(sum);
}
