// Sets a flag if any gradient is infinite or NaN. A thread owns a quad.

struct Params {
  count: u32,
}

var<uniform> params: Params;
// Read as bits, because a compiler may assume that every float is finite.
var<storage, read> gradient_bits: array<vec4u>;
var<storage, read_write> overflowed: atomic<u32>;

const EXPONENT = vec4u(0x7f800000u);

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at < params.count && any((gradient_bits[at] & EXPONENT) == EXPONENT) { atomicStore(&overflowed, 1u); }
}
