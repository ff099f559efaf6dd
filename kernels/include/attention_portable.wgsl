// The attention core for any GPU. Both products go through two tiles of workgroup memory, one slice of
// the head at a time, so any head size fits in the default 16 KiB.

const OWN_QUADS = OWN_ROWS / 4u;

// There is no room to hold the own tokens, so each visit stages them again.
alias Held = bool;
struct Sums { slices: Slices }

// Both have OTHER_ROWS rows, along which the product sums: places in the head, or other tokens.
var<workgroup> own_tile: array<vec4f, OTHER_ROWS * OWN_QUADS>;
var<workgroup> other_tile: array<vec4f, OTHER_ROWS * ACROSS>;

fn stage_own(block: mat4x4f) {
  for (var i = 0u; i < 4u; i++) { // unroll
    own_tile[(4u * across() + i) * OWN_QUADS + down()] = block[i];
  }
}

fn stage_other(row_quad: u32, quad: u32, block: mat4x4f) {
  for (var i = 0u; i < 4u; i++) { // unroll
    other_tile[(4u * row_quad + i) * ACROSS + quad] = block[i];
  }
}

fn add_tile_product(start: mat4x4f, depth: u32) -> mat4x4f {
  workgroupBarrier();
  var sum = start;
  for (var k = 0u; k < depth; k++) {
    let own = own_tile[k * OWN_QUADS + down()];
    let other = other_tile[k * ACROSS + across()];
    for (var i = 0u; i < 4u; i++) { // unroll
      sum[i] = fma(own, vec4f(other[i]), sum[i]);
    }
  }
  workgroupBarrier();
  return sum;
}

fn hold(held: ptr<function, Held>, part: u32) {}

fn scores(held: ptr<function, Held>, own: u32, other: u32, first: u32) -> mat4x4f {
  var block: mat4x4f;
  for (var slice = 0u; slice < SLICES; slice++) {
    let quad = slice * ACROSS + across();
    stage_own(transpose(load_block(own, 4u * own_quad(), quad)));
    if down() < ACROSS {
      stage_other(across(), down(), transpose(load_block(other, first + 4u * down(), quad)));
    }
    block = add_tile_product(block, min(OTHER_ROWS, 4u * HEAD_QUADS));
  }
  return block;
}

fn accumulate(sums: ptr<function, Sums>, weights: mat4x4f, part: u32, first: u32) {
  stage_own(weights);
  for (var slice = 0u; slice < SLICES; slice++) { // unroll
    if down() < ACROSS {
      stage_other(down(), across(), load_block(part, first + 4u * down(), slice * ACROSS + across()));
    }
    (*sums).slices[slice] = add_tile_product((*sums).slices[slice], OTHER_ROWS);
  }
}

fn settle(sums: ptr<function, Sums>) {}
