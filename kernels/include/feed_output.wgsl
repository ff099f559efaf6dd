// The end of a kernel that feeds the network. Its params hold each channel's mean and std.

var<storage, read_write> images: array<vec4<images_t>>;
// RGBA bytes, for the augmentations that follow.
var<storage, read_write> levels: array<u32>;

fn emit(at: u32, unclipped: vec3f) {
  let colour = saturate(unclipped);
  let mean = vec3f(params.mean_red, params.mean_green, params.mean_blue);
  let deviation = vec3f(params.std_red, params.std_green, params.std_blue);
  images[at] = as_images(vec4f((colour - mean) / deviation, 0));
  if KEEP_LEVELS { levels[at] = pack4x8unorm(vec4f(colour, 1)); }
}
