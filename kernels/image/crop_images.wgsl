// Cuts a box from each picture, resizes it with Pillow's antialiased filter, flips, turns and normalises it.
//
// `pixels` holds RGBA pictures end to end, and `images` is [images, size, size, 3]. A thread owns a pixel.

struct Params {
  count: u32,
  size: u32,
  mean_red: f32,
  mean_green: f32,
  mean_blue: f32,
  std_red: f32,
  std_green: f32,
  std_blue: f32,
}

var<uniform> params: Params;
var<storage, read> pixels: array<u32>;
// Two quads an image: (the box's first pixel, the picture's width, flip, quarter turns), (the box's width, its height, 0, 0).
var<storage, read> crops: array<vec4u>;

#include "feed_output.wgsl"

const RADIUS = select(1f, 2f, BICUBIC);

fn filter_weight(offset: f32) -> f32 {
  let x = abs(offset);
  if x >= RADIUS { return 0; }
  if !BICUBIC { return 1 - x; }
  return select(((2.5 - 0.5 * x) * x - 4) * x + 2, (1.5 * x - 2.5) * x * x + 1, x < 1);
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let image = at / (params.size * params.size);
  let source = crops[2u * image];
  let box = vec2f(crops[2u * image + 1u].xy);

  var place = vec2u(at, at / params.size) % params.size;
  for (var turn = 0u; turn < source.w; turn++) { place = vec2u(params.size - 1u - place.y, place.x); }
  if source.z != 0u { place.x = params.size - 1u - place.x; }
  let ratio = box / f32(params.size);
  let centre = (vec2f(place) + 0.5) * ratio;
  let spread = max(ratio, vec2f(1));
  let first = vec2u(max(centre - RADIUS * spread + 0.5, vec2f()));
  let end = vec2u(min(centre + RADIUS * spread + 0.5, box));

  var sum = vec4f();
  for (var y = first.y; y < end.y; y++) {
    let row_weight = filter_weight((f32(y) + 0.5 - centre.y) / spread.y);
    for (var x = first.x; x < end.x; x++) {
      let colour = unpack4x8unorm(pixels[source.x + y * source.y + x]).rgb;
      sum += row_weight * filter_weight((f32(x) + 0.5 - centre.x) / spread.x) * vec4f(colour, 1);
    }
  }
  emit(at, sum.rgb / sum.a);
}
