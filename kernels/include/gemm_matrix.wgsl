// The GEMM core for tensor cores.
//
// The workgroup stages TILE_DEPTH of both operands as they are stored, and fetches the next stage into
// registers while it multiplies. A subgroup owns FRAGMENTS_DOWN × FRAGMENTS_ACROSS fragments.
// Fragments are opaque, so each leaves through workgroup memory to reach the epilogue.

#include "fragments.wgsl"

const SUBGROUPS = SUBGROUPS_DOWN * SUBGROUPS_ACROSS;
const TILE_ROWS = SUBGROUPS_DOWN * FRAGMENTS_DOWN * FRAGMENT_M;
const TILE_COLUMNS = SUBGROUPS_ACROSS * FRAGMENTS_ACROSS * FRAGMENT_N;
const TILE_QUADS = TILE_COLUMNS / 4u;
const FRAGMENT_QUADS = FRAGMENT_M * FRAGMENT_N / 4u;

// A stage's (rows, quads). Two spare quads a row keep fragment loads off each other's memory banks.
const STAGE_A = select(vec2u(TILE_ROWS, TILE_DEPTH / 4u), vec2u(TILE_DEPTH, TILE_ROWS / 4u), A_TRANSPOSED);
const STAGE_B = select(vec2u(TILE_DEPTH, TILE_QUADS), vec2u(TILE_COLUMNS, TILE_DEPTH / 4u), B_TRANSPOSED);
const STRIDE_A = STAGE_A.y + 2u;
const STRIDE_B = STAGE_B.y + 2u;

var<workgroup> staged_a: array<vec4<Operand>, STAGE_A.x * STRIDE_A>;
var<workgroup> staged_b: array<vec4<Operand>, STAGE_B.x * STRIDE_B>;
var<workgroup> leaving: array<vec4f, SUBGROUPS * FRAGMENT_QUADS>;
var<private> fetched_a: array<vec4<Operand>, FETCHES_A>;
var<private> fetched_b: array<vec4<Operand>, FETCHES_B>;

fn fetch(tile: Tile, k: u32, lane: u32) {
  let corner_a = select(vec2u(tile.row, k / 4u), vec2u(k, tile.row / 4u), A_TRANSPOSED);
  let corner_b = select(vec2u(k, tile.quad), vec2u(4u * tile.quad, k / 4u), B_TRANSPOSED);
  for (var i = 0u; i < FETCHES_A; i++) { // unroll
    let n = i * WORKGROUP + lane;
    fetched_a[i] = vec4<Operand>(load_a(corner_a.x + n / STAGE_A.y, corner_a.y + n % STAGE_A.y));
  }
  for (var i = 0u; i < FETCHES_B; i++) { // unroll
    let n = i * WORKGROUP + lane;
    fetched_b[i] = vec4<Operand>(load_b(corner_b.x + n / STAGE_B.y, corner_b.y + n % STAGE_B.y));
  }
}

fn stage(lane: u32) {
  for (var i = 0u; i < FETCHES_A; i++) { // unroll
    let n = i * WORKGROUP + lane;
    if n < STAGE_A.x * STAGE_A.y { staged_a[n / STAGE_A.y * STRIDE_A + n % STAGE_A.y] = fetched_a[i]; }
  }
  for (var i = 0u; i < FETCHES_B; i++) { // unroll
    let n = i * WORKGROUP + lane;
    if n < STAGE_B.x * STAGE_B.y { staged_b[n / STAGE_B.y * STRIDE_B + n % STAGE_B.y] = fetched_b[i]; }
  }
}

fn left_fragment(row: u32, k: u32) -> Left {
  if A_TRANSPOSED { return subgroupMatrixLoad<Left, col_major>(&staged_a, k * STRIDE_A + row / 4u, STRIDE_A); }
  return subgroupMatrixLoad<Left, row_major>(&staged_a, row * STRIDE_A + k / 4u, STRIDE_A);
}

fn right_fragment(k: u32, column: u32) -> Right {
  if B_TRANSPOSED { return subgroupMatrixLoad<Right, col_major>(&staged_b, column * STRIDE_B + k / 4u, STRIDE_B); }
  return subgroupMatrixLoad<Right, row_major>(&staged_b, k * STRIDE_B + column / 4u, STRIDE_B);
}

// The (row, column) in the tile of a subgroup's fragment (i, j).
fn corner(owner: u32, i: u32, j: u32) -> vec2u {
  return vec2u(
    (owner / SUBGROUPS_ACROSS * FRAGMENTS_DOWN + i) * FRAGMENT_M,
    (owner % SUBGROUPS_ACROSS * FRAGMENTS_ACROSS + j) * FRAGMENT_N,
  );
}

fn multiply(tile: Tile, lane: u32) {
  var sums: array<array<Sum, FRAGMENTS_ACROSS>, FRAGMENTS_DOWN>;

  fetch(tile, tile.start, lane);
  for (var start = tile.start; start < tile.end; start += TILE_DEPTH) {
    stage(lane);
    workgroupBarrier();
    if start + TILE_DEPTH < tile.end { fetch(tile, start + TILE_DEPTH, lane); }

    if subgroup < SUBGROUPS {
      for (var k = 0u; k < TILE_DEPTH; k += FRAGMENT_K) {
        var rights: array<Right, FRAGMENTS_ACROSS>;
        for (var j = 0u; j < FRAGMENTS_ACROSS; j++) { // unroll
          rights[j] = right_fragment(k, corner(subgroup, 0u, j).y);
        }
        for (var i = 0u; i < FRAGMENTS_DOWN; i++) { // unroll
          let left = left_fragment(corner(subgroup, i, 0u).x, k);
          for (var j = 0u; j < FRAGMENTS_ACROSS; j++) { // unroll
            sums[i][j] = subgroupMatrixMultiplyAccumulate(left, rights[j], sums[i][j]);
          }
        }
      }
    }
    workgroupBarrier();
  }

  for (var turn = 0u; turn < FRAGMENTS_DOWN * FRAGMENTS_ACROSS; turn++) {
    for (var i = 0u; i < FRAGMENTS_DOWN; i++) { // unroll
      for (var j = 0u; j < FRAGMENTS_ACROSS; j++) { // unroll
        if turn == i * FRAGMENTS_ACROSS + j && subgroup < SUBGROUPS {
          subgroupMatrixStore<row_major>(&leaving, subgroup * FRAGMENT_QUADS, sums[i][j], FRAGMENT_N / 4u);
        }
      }
    }
    workgroupBarrier();
    for (var n = lane; n < SUBGROUPS * FRAGMENT_QUADS; n += WORKGROUP) {
      let at = corner(n / FRAGMENT_QUADS, turn / FRAGMENTS_ACROSS, turn % FRAGMENTS_ACROSS);
      let row = at.x + n % FRAGMENT_QUADS / (FRAGMENT_N / 4u);
      finish(tile, tile.row + row, tile.quad + at.y / 4u + n % (FRAGMENT_N / 4u), leaving[n]);
    }
    workgroupBarrier();
  }
}
