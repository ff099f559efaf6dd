// Attention's products on any GPU, as attention.wgsl lists them. They go through two tiles of workgroup memory,
// one slice of the head at a time, so any head size fits in the default 16 KiB.

const OWN_QUADS = OWN_ROWS / 4u;

// The own tokens stay in registers where those have room. Otherwise each visit loads them again.
const KEEPS_OWN_ROWS = PADDED_QUADS <= 16u;

struct OwnRows {
  part: u32,
  blocks: array<Block, SLICES>,
}

struct Sums { slices: Slices }

// Both have OTHER_ROWS rows, along which the product sums: places in the head, or other tokens. The first
// is for the own tokens. A spare quad after every four rows keeps the stores off each other's memory banks.
var<workgroup> scratch: array<vec4f, OTHER_ROWS * OWN_QUADS + ACROSS>;
var<workgroup> other_tile: array<vec4f, OTHER_ROWS * ACROSS + ACROSS>;

fn tile_row(row: u32, quads: u32) -> u32 { return row * quads + row / 4u; }

fn stage_own(block: mat4x4f) {
  for (var i = 0u; i < 4u; i++) { // unroll
    scratch[tile_row(4u * across() + i, OWN_QUADS) + down()] = block[i];
  }
}

// One slice of the fetched rows, with a row of the tile for each token or else for each place in the head.
fn stage_other(fetched: Fetched, slice: u32, by_token: bool) {
  for (var i = 0u; i < FETCHES; i++) { // unroll
    let place = block_place(i);
    var block = mat4x4f(in_head(fetched[i], place.head));
    var corner = vec2u(place.tokens, place.head % ACROSS);
    if !by_token {
      block = transpose(block);
      corner = corner.yx;
    }
    if place.exists && place.head / ACROSS == slice {
      for (var row = 0u; row < 4u; row++) { // unroll
        other_tile[tile_row(4u * corner.x + row, ACROSS) + corner.y] = block[row];
      }
    }
  }
}

// Adds the product of the two staged tiles to the thread's 4 × 4 block.
fn add_tile_product(start: mat4x4f, depth: u32) -> mat4x4f {
  workgroupBarrier();
  var sum = start;
  for (var k = 0u; k < depth; k++) {
    let own_values = scratch[tile_row(k, OWN_QUADS) + down()];
    let other = other_tile[tile_row(k, ACROSS) + across()];
    for (var i = 0u; i < 4u; i++) { // unroll
      sum[i] = fma(own_values, vec4f(other[i]), sum[i]);
    }
  }
  workgroupBarrier();
  return sum;
}

fn load_own(own: ptr<function, OwnRows>, part: u32) {
  (*own).part = part;
  for (var slice = 0u; slice < SLICES; slice++) { // unroll
    (*own).blocks[slice] = own_block(part, slice);
  }
}

fn scores(own: ptr<function, OwnRows>, fetched: Fetched) -> mat4x4f {
  if !KEEPS_OWN_ROWS { load_own(own, (*own).part); }
  var block = mat4x4f();
  for (var slice = 0u; slice < SLICES; slice++) { // unroll
    stage_own(transpose(mat4x4f((*own).blocks[slice])));
    stage_other(fetched, slice, false);
    block = add_tile_product(block, min(OTHER_ROWS, 4u * HEAD_QUADS));
  }
  return block;
}

fn accumulate(sums: ptr<function, Sums>, weights: mat4x4f, fetched: Fetched) {
  stage_own(weights);
  for (var slice = 0u; slice < SLICES; slice++) { // unroll
    stage_other(fetched, slice, true);
    (*sums).slices[slice] = add_tile_product((*sums).slices[slice], OTHER_ROWS);
  }
}

// The sums are in the threads' own registers already.
fn gather_sums(sums: ptr<function, Sums>) {}
