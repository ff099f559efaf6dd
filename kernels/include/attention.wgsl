// What the three attention kernels for GPUs share.
//
// A workgroup visits all the tokens of its head, OTHER_ROWS at a time. In each visit a thread has a
// 4 × 4 block of scores: one vector for each other token, across its four own tokens. ACROSS threads
// share those own tokens, and split the head's quads between them in SLICES rounds.
//
// attention_portable.wgsl or attention_matrix.wgsl is appended as the core. It defines the types Held and Sums, and:
//   hold(&held, part)                        prepares the own tokens' rows of a part
//   scores(&held, own, other, first)         those rows' dot products with other tokens' rows
//   accumulate(&sums, weights, part, first)  adds weights × other tokens' rows to the sums
//   settle(&sums)                            makes sums.slices hold all that was accumulated

#include "attention_inputs.wgsl"

const OTHER_ROWS = 4u * ACROSS;
const OWN_ROWS = 4u * WORKGROUP / ACROSS;

// For each slice, one vector for each of a quad's places, across the four own tokens.
alias Slices = array<mat4x4f, SLICES>;

fn down() -> u32 { return here.lane / ACROSS; }

fn across() -> u32 { return here.lane % ACROSS; }

fn own_quad() -> u32 { return here.first / 4u + down(); }

fn other_quad(first: u32) -> u32 { return first / 4u + across(); }

fn load(part: u32, token: u32, quad: u32) -> vec4f {
  if quad >= HEAD_QUADS { return vec4f(); }
  return load_at(part, row_start(part, token) + quad);
}

// One quad of four tokens: a vector for each token.
fn load_block(part: u32, token: u32, quad: u32) -> mat4x4f {
  return mat4x4f(load(part, token, quad), load(part, token + 1u, quad), load(part, token + 2u, quad), load(part, token + 3u, quad));
}

var<workgroup> passed: array<vec4f, WORKGROUP>;

// Passes a value among the threads that have the same own tokens.
fn share(value: vec4f) {
  workgroupBarrier();
  passed[here.lane] = value;
  workgroupBarrier();
}

fn sum_across(value: vec4f) -> vec4f {
  share(value);
  var sum = vec4f();
  for (var thread = 0u; thread < ACROSS; thread++) { sum += passed[down() * ACROSS + thread]; }
  return sum;
}

fn max_across(value: vec4f) -> vec4f {
  share(value);
  var most = value;
  for (var thread = 0u; thread < ACROSS; thread++) { most = max(most, passed[down() * ACROSS + thread]); }
  return most;
}

// The thread's own tokens that exist.
fn own_end() -> u32 { return min(4u * own_quad() + 4u, params.tokens); }

// Writes sums through the kernel's store(), each token's times its factor.
fn store_sums(slices: Slices, parts: u32, part: u32, factors: vec4f) {
  for (var token = 4u * own_quad(); token < own_end(); token++) {
    let chosen = select(vec4f(), factors, vec4u(token % 4u) == vec4u(0, 1, 2, 3));
    for (var slice = 0u; slice < SLICES; slice++) { // unroll
      let quad = slice * ACROSS + across();
      if quad < HEAD_QUADS { store(head_start(token, parts, part) + quad, chosen * slices[slice]); }
    }
  }
}
