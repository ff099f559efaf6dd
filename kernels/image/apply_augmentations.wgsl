// Gives each image its augmentation and normalises it, and leaves alone those that have none. CLAHE and Canny
// finish here what their own kernels began. A thread owns a pixel.

struct Params {
  count: u32,
  size: u32,
  tiles_per_pixel: f32,
  mean_red: f32,
  mean_green: f32,
  mean_blue: f32,
  std_red: f32,
  std_green: f32,
  std_blue: f32,
}

var<uniform> params: Params;
var<storage, read> tables: array<f32>;

#include "augmentations_source.wgsl"
#include "canny_forest.wgsl"
#include "colour.wgsl"
#include "feed_output.wgsl"

fn colour_at(pixel: Pixel) -> vec3f {
  return vec3f(levels_at(pixel)) / 255;
}

fn warped(pixel: Pixel) -> vec3f {
  // Each is a row of the inverse map, and the shift along that axis.
  let x = settings_of(pixel.image);
  let y = augmentations[2u * pixel.image + 1u].xyz;
  let centre = f32(params.size - 1u) / 2;
  let offset = vec2f(pixel.place) - centre - vec2f(x.z, y.z);
  let place = centre + vec2f(dot(x.xy, offset), dot(y.xy, offset));

  let corner = Pixel(pixel.image, vec2i(floor(place)));
  let share = fract(place);
  let top = mix(colour_at(corner), colour_at(moved(corner, vec2i(1, 0))), share.x);
  let bottom = mix(colour_at(moved(corner, vec2i(0, 1))), colour_at(moved(corner, vec2i(1))), share.x);
  return mix(top, bottom, share.y);
}

fn table_entry(image: u32, tile: vec2f, level: u32) -> f32 {
  let nearest = vec2u(clamp(tile, vec2f(), vec2f(f32(TILES - 1u))));
  return tables[((image * TILES + nearest.y) * TILES + nearest.x) * LEVELS + level];
}

// Blends the four nearest tiles' tables. Adding the change to every channel keeps Cb and Cr as they were.
fn equalised(pixel: Pixel) -> vec3f {
  let luma = luma_at(pixel);
  let place = vec2f(pixel.place) * params.tiles_per_pixel - 0.5;
  var level = 0f;
  for (var i = 0u; i < 4u; i++) { // unroll
    let tile = floor(place) + vec2f(vec2u(i % 2u, i / 2u));
    let weights = 1 - abs(place - tile);
    level += weights.x * weights.y * table_entry(pixel.image, tile, luma);
  }
  return colour_at(pixel) + (round(level) - f32(luma)) / 255;
}

fn sobel_edge(pixel: Pixel) -> f32 {
  let gradient = gradient_at(pixel);
  return min(sqrt(f32(dot(gradient, gradient))) / 255, 1);
}

fn canny_edge(pixel: Pixel) -> f32 {
  return f32(is_candidate(pixel) && root_of(node_of(pixel)) == STRONG);
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let pixel = pixel_at(at);
  let kind = kind_of(pixel.image);
  if kind == 0u {
    if KEEP_LEVELS { levels[at] = source[at]; }
    return;
  }

  let settings = settings_of(pixel.image);
  var colour = colour_at(pixel);
  switch kind {
    case AFFINE: { colour = warped(pixel); }
    case CLAHE: { colour = equalised(pixel); }
    case SOBEL: { colour = mix(colour, vec3f(sobel_edge(pixel)), settings.x); }
    case CANNY: { colour = mix(colour, vec3f(canny_edge(pixel)), settings.x); }
    case PHOTOMETRIC: { colour = recoloured(colour, settings); }
    case CONTRAST, default: { colour = with_gamma(colour, settings.x); }
  }
  emit(at, colour);
}
