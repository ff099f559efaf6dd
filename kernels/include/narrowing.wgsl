// Direct3D turns a value too large for f16 into the largest finite one, which would hide an overflow from
// the loss scaling. It keeps an infinity, so such a value is first made infinite in f32.
fn narrow_to_f16(value: vec4f) -> vec4<f16> {
  return vec4<f16>(value * select(vec4f(1), vec4f(1e38), abs(value) > vec4f(65504)));
}
