// Reads the images that augmentations start from. Beyond the border lies the nearest pixel.

#include "augmentations.wgsl"

// RGBA bytes.
var<storage, read> source: array<u32>;

fn levels_at(pixel: Pixel) -> vec3u {
  let nearest = clamp(pixel.place, vec2i(), vec2i(i32(params.size) - 1));
  return (vec3u(source[index_of(Pixel(pixel.image, nearest))]) >> vec3u(0, 8, 16)) & vec3u(255);
}

// The Y of YCbCr, in OpenCV's fixed point.
fn luma_at(pixel: Pixel) -> u32 {
  return (dot(levels_at(pixel), vec3u(4899, 9617, 1868)) + 8192u) >> 14u;
}

// The 3 × 3 Sobel gradient of the luma.
fn gradient_at(pixel: Pixel) -> vec2i {
  var sum = vec2i();
  for (var i = 0u; i < 9u; i++) { // unroll
    let offset = vec2i(vec2u(i % 3u, i / 3u)) - 1;
    sum += i32(luma_at(moved(pixel, offset))) * offset * (2 - abs(offset.yx));
  }
  return sum;
}
