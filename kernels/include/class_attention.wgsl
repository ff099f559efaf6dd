// What the kernels for the class token's attention share. qkv is [images, tokens, 3, heads, head size].

#include "quads.wgsl"

struct Params {
  // Threads.
  count: u32,
  tokens: u32,
  heads: u32,
  head_quads: u32,
  scale: f32,
  // For class_scores.wgsl: the part of qkv to read, and the quads from one image's vectors to the next's.
  part: u32,
  vectors_stride: u32,
}

var<uniform> params: Params;
var<storage, read> qkv: array<vec4<qkv_t>>;

const QUERY = 0u;
const KEY = 1u;
const VALUE = 2u;

fn width_quads() -> u32 { return params.heads * params.head_quads; }

// The first quad of one part of a token.
fn part_start(image: u32, token: u32, part: u32) -> u32 { return ((image * params.tokens + token) * 3u + part) * width_quads(); }
