// Changes to one colour, whose channels run from 0 to 1.

// In HSV, where hue is in sixths of a turn. `change` adds to the hue and multiplies the other two.
fn recoloured(colour: vec3f, change: vec3f) -> vec3f {
  const TINY = 1e-6;
  let value = max(colour.r, max(colour.g, colour.b));
  let chroma = value - min(colour.r, min(colour.g, colour.b));
  let hues = (colour.gbr - colour.brg) / max(chroma, TINY) + vec3f(0, 2, 4);
  let hue = select(select(hues.b, hues.g, value == colour.g), hues.r, value == colour.r) + change.x;
  let saturation = min(chroma / max(value, TINY) * change.y, 1);

  let phase = 6 * fract((hue + vec3f(5, 3, 1)) / 6);
  return min(value * change.z, 1) * (1 - saturation * saturate(min(phase, 4 - phase)));
}

// pow() is undefined at zero.
fn with_gamma(colour: vec3f, gamma: f32) -> vec3f {
  return select(vec3f(), pow(max(colour, vec3f(1e-6)), vec3f(gamma)), colour > vec3f());
}
