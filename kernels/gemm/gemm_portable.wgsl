// C = epilogue(A × B) on any GPU, within WebGPU's default limits. A is [rows, depth] and B is [depth, columns].
//
// GPU memory is far too slow to feed each multiply, so each value is used many times once it is loaded. A
// workgroup owns a tile of C, and copies the strips of A and B that the tile needs into workgroup memory, a
// stage at a time. A thread keeps a few 4 × 4 blocks of the tile's sums in registers, so that each value it
// reads from a stage goes into 4 or 8 multiplies.
//
//                        ┌─────────────────┐
//                        │  a stage of B   │ TILE_DEPTH
//                        └─────────────────┘
//              ┌──────┐  ┌────────┬────────┐    Each digit is a 4 × 4 block, and names the thread that
//              │  a   │  │  0  1  │  0  1  │    owns it: here 2 × 2 threads have 2 × 2 blocks each.
//    TILE_ROWS │stage │  │  2  3  │  2  3  │    A thread's blocks lie apart, so that neighbouring
//              │  of  │  ├────────┼────────┤    threads read and write neighbouring quads.
//              │  A   │  │  0  1  │  0  1  │
//              │      │  │  2  3  │  2  3  │
//              └──────┘  └────────┴────────┘
//             TILE_DEPTH    4 × TILE_QUADS
//
// The host prepends these, and those that the included files list:
//   THREADS_DOWN, THREADS_ACROSS  the workgroup's threads, as a grid
//   BLOCKS_DOWN, BLOCKS_ACROSS    each thread's blocks

#include "gemm_staging.wgsl"
#include "gemm_epilogue.wgsl"

const TILE_ROWS = 4u * THREADS_DOWN * BLOCKS_DOWN;
const TILE_QUADS = THREADS_ACROSS * BLOCKS_ACROSS;

alias Sums = array<array<mat4x4f, BLOCKS_ACROSS>, BLOCKS_DOWN>;

fn run(group: u32, lane: u32) {
  let tile = find_tile(group);
  var sums: Sums;
  var fetched = fetch(tile, tile.start, lane);
  if ROW_SUMS { clear_row_sums(lane); }

  for (var k = tile.start; k < tile.end; k += TILE_DEPTH) {
    stage(fetched, lane);
    workgroupBarrier();
    if ROW_SUMS { add_to_row_sums(tile, k, lane); }
    // The next stage's loads are under way while this one multiplies. No branch may come between the two lines,
    // or the compiler moves the loads to after the multiplies.
    fetched = fetch(tile, k + TILE_DEPTH, lane);
    multiply_stage(&sums, lane);
    workgroupBarrier();
  }

  finish_sums(&sums, tile, lane);
  if ROW_SUMS { finish_row_sums(tile, lane); }
}

// Where the thread's ith block down and jth block across lie in the tile, in quads.
fn row_quad(i: u32, lane: u32) -> u32 { return i * THREADS_DOWN + lane / THREADS_ACROSS; }

fn column_quad(j: u32, lane: u32) -> u32 { return j * THREADS_ACROSS + lane % THREADS_ACROSS; }

// At each depth, the outer product of the thread's rows of A and its columns of B.
fn multiply_stage(sums: ptr<function, Sums>, lane: u32) {
  for (var k = 0u; k < TILE_DEPTH; k++) {
    var columns = array<vec4f, BLOCKS_ACROSS>();
    for (var j = 0u; j < BLOCKS_ACROSS; j++) { // unroll
      columns[j] = staged_b[row_start(k, TILE_QUADS) + column_quad(j, lane)];
    }
    for (var i = 0u; i < BLOCKS_DOWN; i++) { // unroll
      let rows = staged_a[row_start(k, TILE_ROWS / 4u) + row_quad(i, lane)];
      for (var j = 0u; j < BLOCKS_ACROSS; j++) { // unroll
        for (var r = 0u; r < 4u; r++) { // unroll
          (*sums)[i][j][r] = fma(vec4f(rows[r]), columns[j], (*sums)[i][j][r]);
        }
      }
    }
  }
}

fn finish_sums(sums: ptr<function, Sums>, tile: Tile, lane: u32) {
  for (var i = 0u; i < BLOCKS_DOWN; i++) { // unroll
    for (var j = 0u; j < BLOCKS_ACROSS; j++) { // unroll
      var outputs: array<Output, 4>;
      for (var r = 0u; r < 4u; r++) { // unroll
        outputs[r] = output_at(tile, tile.row + 4u * row_quad(i, lane) + r, tile.quad + column_quad(j, lane));
      }
      for (var r = 0u; r < 4u; r++) { // unroll
        finish(outputs[r], (*sums)[i][j][r]);
      }
    }
  }
}

// Both stages have a row for each depth. Workgroup memory is split into banks, and threads that use one bank must
// take turns. Two spare quads after every four rows make the threads that store a stage use different banks.
var<workgroup> staged_a: array<vec4f, DEPTH_QUADS * (TILE_ROWS + 2u)>;
var<workgroup> staged_b: array<vec4f, DEPTH_QUADS * (4u * TILE_QUADS + 2u)>;

fn row_start(k: u32, quads: u32) -> u32 { return k * quads + k / 4u * 2u; }

fn stage_a(place: BlockPlace, depths: mat4x4<a_t>) {
  for (var k = 0u; k < 4u; k++) { // unroll
    staged_a[row_start(4u * place.depth + k, TILE_ROWS / 4u) + place.side] = vec4f(depths[k]);
  }
}

fn stage_b(place: BlockPlace, depths: mat4x4<b_t>) {
  for (var k = 0u; k < 4u; k++) { // unroll
    staged_b[row_start(4u * place.depth + k, TILE_QUADS) + place.side] = vec4f(depths[k]);
  }
}

fn staged_depths_of_a(place: BlockPlace) -> mat4x4f {
  var depths = mat4x4f();
  for (var k = 0u; k < 4u; k++) { // unroll
    depths[k] = staged_a[row_start(4u * place.depth + k, TILE_ROWS / 4u) + place.side];
  }
  return depths;
}
