// The GEMM core for tensor cores.
//
// Both operands are staged with the depth running along their rows, so that a fragment is a few wide
// reads. A subgroup owns FRAGMENTS_DOWN × FRAGMENTS_ACROSS fragments of sums. They are opaque, so they
// reach the epilogue through workgroup memory, a band of one fragment's height at a time.

#include "fragments.wgsl"
#include "gemm_staging.wgsl"

const SUBGROUPS = SUBGROUPS_DOWN * SUBGROUPS_ACROSS;
const TILE_ROWS = SUBGROUPS_DOWN * FRAGMENTS_DOWN * FRAGMENT_M;
const TILE_QUADS = SUBGROUPS_ACROSS * FRAGMENTS_ACROSS * FRAGMENT_N / 4u;
// Two spare quads a row keep fragment loads off each other's memory banks.
const STRIDE = DEPTH_QUADS + 2u;
const LEAVING_QUADS = SUBGROUPS_DOWN * FRAGMENT_M * TILE_QUADS;

alias Sums = array<array<Sum, FRAGMENTS_ACROSS>, FRAGMENTS_DOWN>;

var<workgroup> staged_a: array<vec4<Operand>, TILE_ROWS * STRIDE>;
var<workgroup> staged_b: array<vec4<Operand>, 4u * TILE_QUADS * STRIDE>;
var<workgroup> leaving: array<vec4f, LEAVING_QUADS>;

fn stage_a(place: BlockPlace, depths: mat4x4<a_t>) {
  let rows = transpose(depths);
  for (var i = 0u; i < 4u; i++) { // unroll
    staged_a[(4u * place.side + i) * STRIDE + place.depth] = vec4<Operand>(rows[i]);
  }
}

fn stage_b(place: BlockPlace, depths: mat4x4<b_t>) {
  let columns = transpose(depths);
  for (var i = 0u; i < 4u; i++) { // unroll
    staged_b[(4u * place.side + i) * STRIDE + place.depth] = vec4<Operand>(columns[i]);
  }
}

fn staged_depths_of_a(place: BlockPlace) -> mat4x4f {
  var rows = mat4x4f();
  for (var i = 0u; i < 4u; i++) { // unroll
    rows[i] = vec4f(staged_a[(4u * place.side + i) * STRIDE + place.depth]);
  }
  return transpose(rows);
}

// Where this subgroup's fragments start in a band, and in the tile's columns.
fn row_in_band() -> u32 { return subgroup / SUBGROUPS_ACROSS * FRAGMENT_M; }

fn column_of(j: u32) -> u32 { return (subgroup % SUBGROUPS_ACROSS * FRAGMENTS_ACROSS + j) * FRAGMENT_N; }

const BAND_ROWS = SUBGROUPS_DOWN * FRAGMENT_M;

fn multiply_stage(sums: ptr<function, Sums>, lane: u32) {
  if !multiplies() { return; }
  for (var quad = 0u; quad < DEPTH_QUADS; quad += FRAGMENT_K / 4u) {
    var rights = array<Right, FRAGMENTS_ACROSS>();
    for (var j = 0u; j < FRAGMENTS_ACROSS; j++) { // unroll
      rights[j] = subgroupMatrixLoad<Right, col_major>(&staged_b, column_of(j) * STRIDE + quad, STRIDE);
    }
    for (var band = 0u; band < FRAGMENTS_DOWN; band++) { // unroll
      let left = subgroupMatrixLoad<Left, row_major>(&staged_a, (band * BAND_ROWS + row_in_band()) * STRIDE + quad, STRIDE);
      for (var j = 0u; j < FRAGMENTS_ACROSS; j++) { // unroll
        (*sums)[band][j] = subgroupMatrixMultiplyAccumulate(left, rights[j], (*sums)[band][j]);
      }
    }
  }
}

fn finish_sums(sums: ptr<function, Sums>, tile: Tile, lane: u32) {
  for (var band = 0u; band < FRAGMENTS_DOWN; band++) {
    var outputs = array<Output, OUTPUTS>();
    for (var i = 0u; i < OUTPUTS; i++) { // unroll
      let n = i * WORKGROUP + lane;
      outputs[i] = output_at(tile, tile.row + band * BAND_ROWS + n / TILE_QUADS, tile.quad + n % TILE_QUADS);
    }
    // Registers cannot be indexed at run time.
    for (var i = 0u; i < FRAGMENTS_DOWN; i++) { // unroll
      if band == i && multiplies() {
        for (var j = 0u; j < FRAGMENTS_ACROSS; j++) { // unroll
          subgroupMatrixStore<row_major>(&leaving, row_in_band() * TILE_QUADS + column_of(j) / 4u, (*sums)[i][j], TILE_QUADS);
        }
      }
    }
    workgroupBarrier();
    for (var i = 0u; i < OUTPUTS; i++) { // unroll
      let n = i * WORKGROUP + lane;
      if n < LEAVING_QUADS { finish(outputs[i], leaving[n]); }
    }
    workgroupBarrier();
  }
}
