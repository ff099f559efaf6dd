// tokens [images, tokens, width] = up to two PREFIXES that all images share, then an image's patches, plus each
// token's position where it has one. Starts are in quads, within an image. A thread owns a quad.

struct Params {
  count: u32,
  image_quads: u32,
  second_start: u32,
  patch_start: u32,
  position_start: u32,
}

var<uniform> params: Params;
var<storage, read> first: array<vec4f>;
var<storage, read> second: array<vec4f>;
var<storage, read> patches: array<vec4<patches_t>>;
var<storage, read> positions: array<vec4f>;
var<storage, read_write> tokens: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let image = at / params.image_quads;
  let place = at % params.image_quads;

  var token: vec4f;
  if PREFIXES > 0u && place < params.second_start {
    token = first[place];
  } else if PREFIXES > 1u && place < params.patch_start {
    token = second[place - params.second_start];
  } else {
    token = vec4f(patches[at - (image + 1u) * params.patch_start]);
  }
  if place >= params.position_start { token += positions[place - params.position_start]; }
  tokens[at] = token;
}
