// The GEMM core for any GPU, within WebGPU's default limits.
//
// The workgroup stages TILE_DEPTH of both operands at a time, depth first, and fetches the next
// stage into registers while it multiplies. A thread owns BLOCKS_DOWN × BLOCKS_ACROSS blocks of 4 × 4,
// spread out so that neighbouring threads read neighbouring quads.

const TILE_ROW_QUADS = THREADS_DOWN * BLOCKS_DOWN;
const TILE_QUADS = THREADS_ACROSS * BLOCKS_ACROSS;
const DEPTH_QUADS = TILE_DEPTH / 4u;

var<workgroup> staged_a: array<vec4f, TILE_DEPTH * TILE_ROW_QUADS>;
var<workgroup> staged_b: array<vec4f, TILE_DEPTH * TILE_QUADS>;
var<private> fetched_a: array<mat4x4f, FETCHES_A>;
var<private> fetched_b: array<mat4x4f, FETCHES_B>;

// The (depth, quad) of a stage's nth block, in the order that the operand lies in memory.
fn place(n: u32, quads: u32, depth_runs_along_rows: bool) -> vec2u {
  if depth_runs_along_rows { return vec2u(n % DEPTH_QUADS * 4u, n / DEPTH_QUADS); }
  return vec2u(n / quads * 4u, n % quads);
}

fn fetch(tile: Tile, k: u32, lane: u32) {
  for (var i = 0u; i < FETCHES_A; i++) { // unroll
    let n = i * WORKGROUP + lane;
    let at = place(n, TILE_ROW_QUADS, !A_TRANSPOSED);
    if n < DEPTH_QUADS * TILE_ROW_QUADS { fetched_a[i] = block_a(k + at.x, tile.row / 4u + at.y); }
  }
  for (var i = 0u; i < FETCHES_B; i++) { // unroll
    let n = i * WORKGROUP + lane;
    let at = place(n, TILE_QUADS, B_TRANSPOSED);
    if n < DEPTH_QUADS * TILE_QUADS { fetched_b[i] = block_b(k + at.x, tile.quad + at.y); }
  }
}

fn stage(lane: u32) {
  for (var i = 0u; i < FETCHES_A; i++) { // unroll
    let n = i * WORKGROUP + lane;
    let at = place(n, TILE_ROW_QUADS, !A_TRANSPOSED);
    if n < DEPTH_QUADS * TILE_ROW_QUADS {
      for (var k = 0u; k < 4u; k++) { // unroll
        staged_a[(at.x + k) * TILE_ROW_QUADS + at.y] = fetched_a[i][k];
      }
    }
  }
  for (var i = 0u; i < FETCHES_B; i++) { // unroll
    let n = i * WORKGROUP + lane;
    let at = place(n, TILE_QUADS, B_TRANSPOSED);
    if n < DEPTH_QUADS * TILE_QUADS {
      for (var k = 0u; k < 4u; k++) { // unroll
        staged_b[(at.x + k) * TILE_QUADS + at.y] = fetched_b[i][k];
      }
    }
  }
}

fn multiply(tile: Tile, lane: u32) {
  let down = lane / THREADS_ACROSS;
  let across = lane % THREADS_ACROSS;
  var sums: array<array<mat4x4f, BLOCKS_ACROSS>, BLOCKS_DOWN>;

  fetch(tile, tile.start, lane);
  for (var start = tile.start; start < tile.end; start += TILE_DEPTH) {
    stage(lane);
    workgroupBarrier();
    if start + TILE_DEPTH < tile.end { fetch(tile, start + TILE_DEPTH, lane); }

    for (var k = 0u; k < TILE_DEPTH; k++) {
      var columns: array<vec4f, BLOCKS_ACROSS>;
      for (var j = 0u; j < BLOCKS_ACROSS; j++) { // unroll
        columns[j] = staged_b[k * TILE_QUADS + j * THREADS_ACROSS + across];
      }
      for (var i = 0u; i < BLOCKS_DOWN; i++) { // unroll
        let rows = staged_a[k * TILE_ROW_QUADS + i * THREADS_DOWN + down];
        for (var j = 0u; j < BLOCKS_ACROSS; j++) { // unroll
          for (var r = 0u; r < 4u; r++) { // unroll
            sums[i][j][r] = fma(vec4f(rows[r]), columns[j], sums[i][j][r]);
          }
        }
      }
    }
    workgroupBarrier();
  }

  for (var i = 0u; i < BLOCKS_DOWN; i++) { // unroll
    for (var j = 0u; j < BLOCKS_ACROSS; j++) { // unroll
      let row = tile.row + 4u * (i * THREADS_DOWN + down);
      let block = sums[i][j];
      for (var r = 0u; r < 4u; r++) { // unroll
        finish(tile, row + r, tile.quad + j * THREADS_ACROSS + across, block[r]);
      }
    }
  }
}
