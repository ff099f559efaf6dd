// Sets a flag if any gradient is infinite or NaN. A thread owns a quad.

struct Params {
  count: u32,
}

var<uniform> params: Params;
// Read as bits, because a compiler may assume that every float is finite.
var<storage, read> gradient_bits: array<vec4u>;
// The flag is the second.
var<storage, read_write> this_step: array<atomic<u32>, 2>;

const EXPONENT = vec4u(0x7f800000u);

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at < params.count && any((gradient_bits[at] & EXPONENT) == EXPONENT) { atomicStore(&this_step[1], 1u); }
}
