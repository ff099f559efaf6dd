// The main loop that the GEMM cores for GPUs share.
//
// A workgroup goes through its depth in stages of TILE_DEPTH. While one stage multiplies out of workgroup
// memory, the next is on its way into registers, as 4 × 4 blocks. A thread has FETCHES_A and FETCHES_B of
// them, and turns each into the layout that its core reads, however the operand is stored.
//
// The core defines TILE_ROWS, TILE_QUADS, the type Sums, and:
//   stage_a(place, depths), stage_b(place, depths)  put a block into workgroup memory
//   staged_depths_of_a(place)                       reads one back
//   multiply_stage(&sums, lane)                     adds the staged product to the sums
//   finish_sums(&sums, tile, lane)                  takes them through the epilogue

const DEPTH_QUADS = TILE_DEPTH / 4u;

// A block's place in a stage, in quads: along the depth, and along A's rows or B's columns.
struct BlockPlace {
  depth: u32,
  side: u32,
  exists: bool,
}

// Of a thread's ith block. Neighbouring threads go along the depth first, which keeps their stores off each
// other's memory banks.
fn block_place(i: u32, lane: u32, sides: u32) -> BlockPlace {
  const SIDES_AT_ONCE = WORKGROUP / DEPTH_QUADS;
  let side = i * SIDES_AT_ONCE + lane / DEPTH_QUADS;
  return BlockPlace(lane % DEPTH_QUADS, side % sides, sides % SIDES_AT_ONCE == 0u || side < sides);
}

struct Fetched {
  a: array<BlockA, FETCHES_A>,
  b: array<BlockB, FETCHES_B>,
}

fn fetch(tile: Tile, k: u32, lane: u32) -> Fetched {
  var fetched = Fetched();
  for (var i = 0u; i < FETCHES_A; i++) { // unroll
    let place = block_place(i, lane, TILE_ROWS / 4u);
    fetched.a[i] = fetch_a(k + 4u * place.depth, tile.row / 4u + place.side);
  }
  for (var i = 0u; i < FETCHES_B; i++) { // unroll
    let place = block_place(i, lane, TILE_QUADS);
    fetched.b[i] = fetch_b(k + 4u * place.depth, tile.quad + place.side);
  }
  return fetched;
}

fn multiply(tile: Tile, lane: u32) {
  var sums: Sums;
  var fetched = fetch(tile, tile.start, lane);
  if ROW_SUMS { clear_row_sums(lane); }
  for (var k = tile.start; k < tile.end; k += TILE_DEPTH) {
    for (var i = 0u; i < FETCHES_A; i++) { // unroll
      let place = block_place(i, lane, TILE_ROWS / 4u);
      if place.exists { stage_a(place, depths_of_a(fetched.a[i])); }
    }
    for (var i = 0u; i < FETCHES_B; i++) { // unroll
      let place = block_place(i, lane, TILE_QUADS);
      if place.exists { stage_b(place, depths_of_b(fetched.b[i])); }
    }
    workgroupBarrier();
    if ROW_SUMS { add_to_row_sums(tile, k, lane); }
    // With a branch after these loads, a compiler would move them past it, and past the multiplies.
    fetched = fetch(tile, k + TILE_DEPTH, lane);
    multiply_stage(&sums, lane);
    workgroupBarrier();
  }

  finish_sums(&sums, tile, lane);
  if ROW_SUMS { finish_row_sums(tile, lane); }
}

// The sums of A's rows. The tiles across all stage the same rows, so they take turns at them, a quad each.

var<workgroup> block_sums: array<vec4f, select(1u, DEPTH_QUADS * TILE_ROWS / 4u, ROW_SUMS)>;

fn summed_side(tile: Tile, turn: u32) -> u32 { return tile.quad / TILE_QUADS + turn * tiles_across(); }

fn clear_row_sums(lane: u32) {
  for (var n = lane; n < DEPTH_QUADS * TILE_ROWS / 4u; n += WORKGROUP) { block_sums[n] = vec4f(); }
}

fn add_to_row_sums(tile: Tile, k: u32, lane: u32) {
  let depth = lane % DEPTH_QUADS;
  let present = vec4f(within(k / 4u + depth, params.depth));
  let step = WORKGROUP / DEPTH_QUADS * tiles_across();
  for (var side = summed_side(tile, lane / DEPTH_QUADS); side < TILE_ROWS / 4u; side += step) {
    let sum = &block_sums[side * DEPTH_QUADS + depth];
    *sum = add_product(*sum, staged_depths_of_a(BlockPlace(depth, side, true)), present);
  }
}

fn finish_row_sums(tile: Tile, lane: u32) {
  let quads = quads_in(params.rows);
  let sides = min(TILE_ROWS / 4u, quads - tile.row / 4u);
  for (var side = summed_side(tile, lane); side < sides; side += WORKGROUP * tiles_across()) {
    let at = tile.split * quads + tile.row / 4u + side;
    var sum = vec4f();
    if ACCUMULATE_ROW_SUMS { sum = row_sums[at]; }
    for (var depth = 0u; depth < DEPTH_QUADS; depth++) { sum += block_sums[side * DEPTH_QUADS + depth]; }
    row_sums[at] = sum;
  }
}
