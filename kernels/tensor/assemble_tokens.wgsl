// tokens [images, tokens, width] = the class token if there is one, then the patches, plus each one's position.
// A thread owns a quad.

struct Params {
  count: u32,
  tokens: u32,
  quads: u32,
}

var<uniform> params: Params;
var<storage, read> patches: array<vec4<patches_t>>;
var<storage, read> class_token: array<vec4f>;
var<storage, read> positions: array<vec4f>;
var<storage, read_write> tokens: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let image = at / (params.tokens * params.quads);
  let place = at % (params.tokens * params.quads);

  var token: vec4f;
  if !CLASS_TOKEN {
    token = vec4f(patches[at]);
  } else if place < params.quads {
    token = class_token[place];
  } else {
    token = vec4f(patches[at - (image + 1u) * params.quads]);
  }
  tokens[at] = token + positions[place];
}
