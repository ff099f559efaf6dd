// How the product kernels for GPUs bring A and B into workgroup memory, a stage of TILE_DEPTH at a time.
//
// A stage is cut into blocks of 4 × 4 values, and each thread fetches a few of them into its registers. It then
// stores them in the layout that its kernel multiplies from, however the operand lay in memory.
//
// The host prepends:
//   TILE_DEPTH            the depth of a stage
//   FETCHES_A, FETCHES_B  how many blocks of a stage each thread fetches
//   ROW_SUMS              whether to sum each row of A as well, and ACCUMULATE_ROW_SUMS whether to add to `row_sums`
// The kernel defines TILE_ROWS, stage_a() and stage_b(), which store a block, and staged_depths_of_a(), which
// reads one back.

#include "gemm_loaders.wgsl"

const DEPTH_QUADS = TILE_DEPTH / 4u;

// A block's place in a stage, in quads: along the depth, and along A's rows or B's columns.
struct BlockPlace {
  depth: u32,
  side: u32,
  exists: bool,
}

// The place of a thread's ith block. Neighbouring threads go along the depth first, which keeps their stores off each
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

// Starts loading the stage that begins at depth k.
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

fn stage(fetched: Fetched, lane: u32) {
  for (var i = 0u; i < FETCHES_A; i++) { // unroll
    let place = block_place(i, lane, TILE_ROWS / 4u);
    if place.exists { stage_a(place, depths_of_a(fetched.a[i])); }
  }
  for (var i = 0u; i < FETCHES_B; i++) { // unroll
    let place = block_place(i, lane, TILE_QUADS);
    if place.exists { stage_b(place, depths_of_b(fetched.b[i])); }
  }
}

// The sums of A's rows. In a weight's gradient A is dyᵀ, so they are the bias's gradient, at no further load.
// The tiles across C all stage the same rows of A, so they take turns at summing them, four rows each.

// [splits, rows]
var<storage, read_write> row_sums: array<vec4f>;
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
