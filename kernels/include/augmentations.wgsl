// Each image's augmentation, and where a pixel lies. Images are params.size square.

// Two quads an image: its kind's code, or 0 for none, and then the settings from augmentation-stage.ts.
var<storage, read> augmentations: array<vec4f>;

struct Pixel {
  image: u32,
  place: vec2i,
}

fn kind_of(image: u32) -> u32 {
  return u32(augmentations[2u * image].x);
}

fn settings_of(image: u32) -> vec3f {
  return augmentations[2u * image].yzw;
}

fn pixel_at(at: u32) -> Pixel {
  return Pixel(at / (params.size * params.size), vec2i(vec2u(at, at / params.size) % params.size));
}

fn index_of(pixel: Pixel) -> u32 {
  return (pixel.image * params.size + u32(pixel.place.y)) * params.size + u32(pixel.place.x);
}

fn moved(pixel: Pixel, offset: vec2i) -> Pixel {
  return Pixel(pixel.image, pixel.place + offset);
}

fn inside(pixel: Pixel) -> bool {
  return all(vec2u(pixel.place) < vec2u(params.size));
}
