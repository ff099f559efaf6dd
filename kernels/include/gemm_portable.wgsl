// The GEMM core for any GPU, within WebGPU's default limits.
//
// Both operands are staged with a row for each depth. A thread owns BLOCKS_DOWN × BLOCKS_ACROSS blocks of
// 4 × 4 sums, spread out so that neighbouring threads read neighbouring quads.

#include "gemm_staging.wgsl"

const TILE_ROWS = 4u * THREADS_DOWN * BLOCKS_DOWN;
const TILE_QUADS = THREADS_ACROSS * BLOCKS_ACROSS;

alias Sums = array<array<mat4x4f, BLOCKS_ACROSS>, BLOCKS_DOWN>;

// Two spare quads after every four rows keep the stores off each other's memory banks.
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

fn row_quad(i: u32, lane: u32) -> u32 { return i * THREADS_DOWN + lane / THREADS_ACROSS; }

fn column_quad(j: u32, lane: u32) -> u32 { return j * THREADS_ACROSS + lane % THREADS_ACROSS; }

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
