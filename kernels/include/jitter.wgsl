// Each image's jitter, and one axis of its Gaussian blur. Images are params.size square.
// The kernel defines `blur_input(at)`, the colour that is blurred.

// As jitter-stage.ts writes them.
struct Jitter {
  // In sixths of a turn.
  hue: f32,
  saturation: f32,
  gamma: f32,
  detail: f32,
  sigma: f32,
  radius: f32,
}

// Two quads an image.
var<storage, read> jitters: array<vec4f>;
// RGBA bytes.
var<storage, read> source: array<u32>;

fn jitter_at(at: u32) -> Jitter {
  let image = at / (params.size * params.size);
  let first = jitters[2u * image];
  let second = jitters[2u * image + 1u];
  return Jitter(first.x, first.y, first.z, first.w, second.x, second.y);
}

// Along the axis whose pixels lie `stride` apart. The image is mirrored about its first and last pixels.
fn blurred(at: u32, stride: u32, jitter: Jitter) -> vec3f {
  let place = at / stride % params.size;
  let last = i32(params.size) - 1;
  var sum = vec4f();
  for (var offset = -i32(jitter.radius); offset <= i32(jitter.radius); offset++) {
    let mirrored = u32(last - abs(last - abs(i32(place) + offset)));
    let spread = f32(offset) / jitter.sigma;
    sum += exp(-0.5 * spread * spread) * vec4f(blur_input(at - place * stride + mirrored * stride), 1);
  }
  return sum.rgb / sum.a;
}
