// C = epilogue(A × B) on tensor cores. A is [rows, depth] and B is [depth, columns].
//
// It stages A and B in workgroup memory as gemm_portable.wgsl does, so read that first. Here the threads of a
// subgroup multiply together: one instruction takes a fragment of A, [M, K], and one of B, [K, N], and adds their
// product to a fragment of sums, [M, N]. Those sizes are the hardware's, often 16 × 16 × 16.
//
//              ┌─────┬─────┬─────┬─────┐    Each cell is a fragment of the workgroup's tile of C, and names
//      band 0  │  0  │  0  │  1  │  1  │    the subgroup that owns it: here 2 × 2 subgroups have 2 × 2
//              │  2  │  2  │  3  │  3  │    fragments each.
//              ├─────┼─────┼─────┼─────┤
//      band 1  │  0  │  0  │  1  │  1  │    WGSL does not say which thread holds which value of a fragment.
//              │  2  │  2  │  3  │  3  │    So the sums reach the epilogue through workgroup memory, a band
//              └─────┴─────┴─────┴─────┘    at a time.
//
// The host prepends these, and those that the included files list:
//   SUBGROUPS_DOWN, SUBGROUPS_ACROSS  the workgroup's subgroups, as a grid
//   FRAGMENTS_DOWN, FRAGMENTS_ACROSS  each subgroup's fragments of sums
//   OUTPUTS                           how many quads of a band each thread takes through the epilogue

#include "fragments.wgsl"
#include "gemm_staging.wgsl"
#include "gemm_epilogue.wgsl"

const SUBGROUPS = SUBGROUPS_DOWN * SUBGROUPS_ACROSS;
const TILE_ROWS = SUBGROUPS_DOWN * FRAGMENTS_DOWN * FRAGMENT_M;
const TILE_QUADS = SUBGROUPS_ACROSS * FRAGMENTS_ACROSS * FRAGMENT_N / 4u;
const BAND_ROWS = SUBGROUPS_DOWN * FRAGMENT_M;
const BAND_QUADS = BAND_ROWS * TILE_QUADS;

alias Sums = array<array<Sum, FRAGMENTS_ACROSS>, FRAGMENTS_DOWN>;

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
    multiply_stage(&sums);
    workgroupBarrier();
  }

  finish_sums(&sums, tile, lane);
  if ROW_SUMS { finish_row_sums(tile, lane); }
}

// Where this subgroup's fragments start in a band, and in the tile's columns.
fn row_in_band() -> u32 { return subgroup / SUBGROUPS_ACROSS * FRAGMENT_M; }

fn column_of(j: u32) -> u32 { return (subgroup % SUBGROUPS_ACROSS * FRAGMENTS_ACROSS + j) * FRAGMENT_N; }

// Each fragment of B is loaded once and used for every band, and each of A for every column.
fn multiply_stage(sums: ptr<function, Sums>) {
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

var<workgroup> finished_band: array<vec4f, BAND_QUADS>;

fn finish_sums(sums: ptr<function, Sums>, tile: Tile, lane: u32) {
  for (var band = 0u; band < FRAGMENTS_DOWN; band++) {
    var outputs = array<Output, OUTPUTS>();
    for (var i = 0u; i < OUTPUTS; i++) { // unroll
      let n = i * WORKGROUP + lane;
      outputs[i] = output_at(tile, tile.row + band * BAND_ROWS + n / TILE_QUADS, tile.quad + n % TILE_QUADS);
    }
    // `sums[band]` would move all the sums out of registers, which only a constant can index.
    for (var i = 0u; i < FRAGMENTS_DOWN; i++) { // unroll
      if band == i && multiplies() {
        for (var j = 0u; j < FRAGMENTS_ACROSS; j++) { // unroll
          subgroupMatrixStore<row_major>(&finished_band, row_in_band() * TILE_QUADS + column_of(j) / 4u, (*sums)[i][j], TILE_QUADS);
        }
      }
    }
    workgroupBarrier();
    for (var i = 0u; i < OUTPUTS; i++) { // unroll
      let n = i * WORKGROUP + lane;
      if n < BAND_QUADS { finish(outputs[i], finished_band[n]); }
    }
    workgroupBarrier();
  }
}

// In both stages the depth runs along the rows, so that a fragment is a few wide reads. Two spare quads a row
// put the rows of a fragment in different banks of workgroup memory, which can be read at once.
const STRIDE = DEPTH_QUADS + 2u;

var<workgroup> staged_a: array<vec4<Operand>, TILE_ROWS * STRIDE>;
var<workgroup> staged_b: array<vec4<Operand>, 4u * TILE_QUADS * STRIDE>;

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
