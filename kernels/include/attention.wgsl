// What the three attention kernels for GPUs share. attention_forward.wgsl draws who owns what.
//
// The host prepends:
//   WORKGROUP   threads in a workgroup, each of which has a 4 × 4 block of a visit's scores
//   ACROSS      how many of those threads share the same four own tokens
//   HEAD_QUADS  the head size, in quads
//   SLICES      how many rounds it takes ACROSS threads to cover a head, at a quad each
//   FETCHES     how many 4 × 4 blocks of a visit's tokens each thread loads
//
// attention_portable.wgsl or attention_matrix.wgsl is appended, to do the products. It defines the types OwnRows
// and Sums, an array `scratch` of at least WORKGROUP quads, and:
//   load_own(&own, part)                 prepares the own tokens' rows of Q, K, V or dO
//   scores(&own, fetched)                those rows' dot products with the fetched rows, a vector for each of those
//   accumulate(&sums, weights, fetched)  adds weights × the fetched rows to the sums
//   gather_sums(&sums)                   makes sums.slices hold all that was accumulated

#include "attention_inputs.wgsl"

const OTHER_ROWS = 4u * ACROSS;
const OWN_ROWS = 4u * WORKGROUP / ACROSS;
const PADDED_QUADS = SLICES * ACROSS;

// For each slice, one vector for each of a quad's places, across the four own tokens.
alias Slices = array<mat4x4f, SLICES>;

fn down() -> u32 { return here.lane / ACROSS; }

fn across() -> u32 { return here.lane % ACROSS; }

fn own_quad() -> u32 { return here.first / 4u + down(); }

fn other_quad(first: u32) -> u32 { return first / 4u + across(); }

// One quad of four tokens: a vector for each token. Indices are clamped, so that no load is in a branch.
alias Block = mat4x4<qkv_t>;

fn fetch_block(part: u32, token: u32, quad: u32) -> Block {
  var block = mat4x4<qkv_t>();
  for (var i = 0u; i < 4u; i++) { // unroll
    block[i] = stored_at(part, row_start(part, token + i) + min(quad, HEAD_QUADS - 1u));
  }
  return block;
}

// A fetched block's values, which are zeros past the head's end.
fn in_head(block: Block, quad: u32) -> Block {
  let inside = HEAD_QUADS == PADDED_QUADS || quad < HEAD_QUADS;
  var values = block;
  for (var i = 0u; i < 4u; i++) { // unroll
    values[i] = select(vec4<qkv_t>(), block[i], inside);
  }
  return values;
}

// The thread's quad in one slice of its own tokens.
fn own_block(part: u32, slice: u32) -> Block {
  let quad = slice * ACROSS + across();
  return in_head(fetch_block(part, 4u * own_quad(), quad), quad);
}

// A thread's share of one part of a visit's tokens.
alias Fetched = array<Block, FETCHES>;

// In quads. Threads go four along the tokens and then along the head, which spreads their stores over the
// memory banks whichever way a core turns the blocks.
struct BlockPlace {
  tokens: u32,
  head: u32,
  exists: bool,
}

fn block_place(i: u32) -> BlockPlace {
  let n = i * WORKGROUP + here.lane;
  let tokens = n / (4u * PADDED_QUADS) * 4u + n % 4u;
  return BlockPlace(tokens % ACROSS, n / 4u % PADDED_QUADS, ACROSS * PADDED_QUADS % WORKGROUP == 0u || n < ACROSS * PADDED_QUADS);
}

fn fetch(part: u32, first: u32) -> Fetched {
  var fetched = Fetched();
  for (var i = 0u; i < FETCHES; i++) { // unroll
    let place = block_place(i);
    fetched[i] = fetch_block(part, first + 4u * place.tokens, place.head);
  }
  return fetched;
}

// The sum or the largest of the values of the threads that have the same own tokens.
fn reduce_across(value: vec4f, by_max: bool) -> vec4f {
  workgroupBarrier();
  scratch[here.lane] = value;
  workgroupBarrier();
  var result = scratch[down() * ACROSS];
  for (var thread = 1u; thread < ACROSS; thread++) {
    let other = scratch[down() * ACROSS + thread];
    result = select(result + other, max(result, other), by_max);
  }
  workgroupBarrier();
  return result;
}

fn sum_across(value: vec4f) -> vec4f { return reduce_across(value, false); }

fn max_across(value: vec4f) -> vec4f { return reduce_across(value, true); }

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
