// How every attention kernel finds its inputs. qkv is [images, tokens, 3, heads, head size], and is read
// in place. A workgroup owns OWN_ROWS tokens of one head. Each kernel defines output_gradient_at().

#include "quads.wgsl"

struct Params {
  tokens: u32,
  heads: u32,
  scale: f32,
  // The wide core's backward pass takes the keys a chunk at a time.
  chunk: u32,
  chunk_start: u32,
}

var<uniform> params: Params;
var<storage, read> qkv: array<vec4<qkv_t>>;

// The output and all the gradients have this type too.
alias Stored = vec4<qkv_t>;

const QUERY = 0u;
const KEY = 1u;
const VALUE = 2u;
const OUTPUT_GRADIENT = 3u;

struct Place {
  image: u32,
  head: u32,
  // The workgroup's first own token.
  first: u32,
  lane: u32,
}

var<private> here: Place;

fn locate(group: u32, lane: u32) { locate_among(0u, params.tokens, group, lane); }

fn locate_among(start: u32, end: u32, group: u32, lane: u32) {
  let tiles = (end - start + OWN_ROWS - 1u) / OWN_ROWS;
  let head = group / tiles;
  here = Place(head / params.heads, head % params.heads, start + group % tiles * OWN_ROWS, lane);
}

// Tokens past the end read as the last one. They get no weight, and are never stored.
fn head_start(token: u32, parts: u32, part: u32) -> u32 {
  let row = here.image * params.tokens + min(token, params.tokens - 1u);
  // The mask tells the compiler that the index is not negative, which saves bounds checks.
  return (((row * parts + part) * params.heads + here.head) * HEAD_QUADS) & 0x07ffffffu;
}

fn row_start(part: u32, token: u32) -> u32 {
  if part == OUTPUT_GRADIENT { return head_start(token, 1u, 0u); }
  return head_start(token, 3u, part);
}

fn stored_at(part: u32, index: u32) -> Stored {
  if part == OUTPUT_GRADIENT { return output_gradient_at(index); }
  return qkv[index];
}

// Into a tensor [images, heads, tokens] of one number a token.
fn statistic_index(quad: u32) -> u32 {
  let quads = quads_in(params.tokens);
  return (here.image * params.heads + here.head) * quads + min(quad, quads - 1u);
}

// A probability, made again in the backward pass. Past the last token the two may not match, so the exponent is bounded.
fn probability(score: vec4f, logsumexp: vec4f) -> vec4f { return decay(min(score - logsumexp, vec4f(1))); }

// Sums are rescaled only when a score passes their peak by this much, which is rare. e¹⁰ still fits f16.
const HEADROOM = 10f;
