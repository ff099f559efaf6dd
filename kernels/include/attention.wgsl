// What the three attention kernels share.
//
// qkv is [images, tokens, 3, heads, head size], and is read in place. A workgroup owns OWN_ROWS tokens
// of one head and visits all the other tokens, OTHER_ROWS at a time. In each visit a thread has a
// 4 × 4 block of scores: one vector for each other token, across its four own tokens. ACROSS threads
// share those own tokens, and split the head's quads between them in SLICES rounds.
//
// One of include/attention_*.wgsl is appended as the core. It defines the types Held and Sums, and:
//   hold(&held, part)                        prepares the own tokens' rows of a part
//   scores(&held, own, other, first)         those rows' dot products with other tokens' rows
//   accumulate(&sums, weights, part, first)  adds weights × other tokens' rows to the sums
//   settle(&sums)                            makes sums.slices hold all that was accumulated
//   share(value), shared_by(thread)          pass a value among the threads with the same own tokens

#include "quads.wgsl"

struct Params {
  tokens: u32,
  heads: u32,
  scale: f32,
}

var<uniform> params: Params;
var<storage, read> qkv: array<vec4<qkv_t>>;

const OTHER_ROWS = 4u * ACROSS;
const OWN_ROWS = 4u * WORKGROUP / ACROSS;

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
  down: u32,
  across: u32,
}

var<private> here: Place;

// For each slice, one vector for each of a quad's places, across the four own tokens.
alias Slices = array<mat4x4f, SLICES>;

fn locate(group: u32, lane: u32) {
  let tiles = (params.tokens + OWN_ROWS - 1u) / OWN_ROWS;
  let head = group / tiles;
  here = Place(head / params.heads, head % params.heads, group % tiles * OWN_ROWS, lane, lane / ACROSS, lane % ACROSS);
}

fn own_quad() -> u32 { return here.first / 4u + here.down; }

fn other_quad(first: u32) -> u32 { return first / 4u + here.across; }

// Tokens past the end read as the last one. They get no weight, and are never stored.
fn head_start(token: u32, parts: u32, part: u32) -> u32 {
  let row = here.image * params.tokens + min(token, params.tokens - 1u);
  // The mask tells the compiler that the index is not negative, which saves bounds checks.
  return (((row * parts + part) * params.heads + here.head) * HEAD_QUADS) & 0x07ffffffu;
}

// Into a tensor [images, heads, tokens] of one number a token.
fn statistic_index(quad: u32) -> u32 {
  let quads = quads_in(params.tokens);
  return (here.image * params.heads + here.head) * quads + min(quad, quads - 1u);
}

fn load(part: u32, token: u32, quad: u32) -> vec4f {
  if quad >= HEAD_QUADS { return vec4f(); }
  if part == OUTPUT_GRADIENT { return load_output_gradient(head_start(token, 1u, 0u) + quad); }
  return vec4f(qkv[head_start(token, 3u, part) + quad]);
}

// One quad of four tokens: a vector for each token.
fn load_block(part: u32, token: u32, quad: u32) -> mat4x4f {
  return mat4x4f(load(part, token, quad), load(part, token + 1u, quad), load(part, token + 2u, quad), load(part, token + 3u, quad));
}

fn sum_across(value: vec4f) -> vec4f {
  share(value);
  var sum = vec4f();
  for (var thread = 0u; thread < ACROSS; thread++) { sum += shared_by(thread); }
  return sum;
}

fn max_across(value: vec4f) -> vec4f {
  share(value);
  var most = value;
  for (var thread = 0u; thread < ACROSS; thread++) { most = max(most, shared_by(thread)); }
  return most;
}

// The thread's own tokens that exist.
fn own_end() -> u32 { return min(4u * own_quad() + 4u, params.tokens); }

// Writes sums through the kernel's store(), each token's times its factor.
fn store_sums(slices: Slices, parts: u32, part: u32, factors: vec4f) {
  for (var token = 4u * own_quad(); token < own_end(); token++) {
    let chosen = select(vec4f(), factors, vec4u(token % 4u) == vec4u(0, 1, 2, 3));
    for (var slice = 0u; slice < SLICES; slice++) { // unroll
      let quad = slice * ACROSS + here.across;
      if quad < HEAD_QUADS { store(head_start(token, parts, part) + quad, chosen * slices[slice]); }
    }
  }
}

// As the backward pass recomputes it. The bound is for tokens past the end, whose logsumexp is 0.
fn probability(score: vec4f, logsumexp: vec4f) -> vec4f { return decay(min(score - logsumexp, vec4f(1))); }
