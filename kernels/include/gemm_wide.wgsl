// The GEMM core for software adapters, where a workgroup is one SIMD register wide.
//
// There, a load whose address differs by lane costs as much as dozens of multiplies, a load that all
// lanes share is cheap, and whatever a loop carries is copied on every turn. So a thread holds
// STEPS × THREAD_QUADS blocks of B, and the tile's rows of A, which the lanes share, stream past them.
// A is never stored transposed.

const TILE_QUADS = WORKGROUP * THREAD_QUADS;

// Tells the compiler that an index is not negative, which halves its bounds checks.
const INDEX_BITS = 0x07ffffffu;

alias Blocks = array<mat4x4f, THREAD_QUADS>;

// Depths k to k + 3 of a row of A. Past the end any of that row's values will do, since B is zero there.
fn shared_a(row: u32, k: u32) -> vec4f {
  return vec4f(a[(row * params.a_quads + min(k / 4u, params.a_quads - 1u)) & INDEX_BITS]);
}

// Selects, because a branch costs more here than the load that it would save.
fn shared_tap(window: Place, tap: Place) -> vec4f {
  let inside = in_image(window, tap);
  return select(vec4f(), vec4f(a[u32(select(0, window.index + tap.index, inside)) & INDEX_BITS]), inside);
}

fn multiply(tile: Tile, lane: u32) {
  let rows = min(params.tile_rows, params.rows - tile.row);
  for (var start = tile.start; start < tile.end; start += 4u * STEPS) {
    let end = min(start + 4u * STEPS, tile.end);

    // Spelled out, because on Vulkan a bare `var` in a loop is zeroed only on the first turn.
    var held = array<Blocks, STEPS>();
    for (var k = start; k < end; k += 4u * STEPS_A_TURN) {
      var loaded = array<Blocks, STEPS_A_TURN>();
      for (var i = 0u; i < STEPS_A_TURN; i++) { // unroll
        for (var j = 0u; j < THREAD_QUADS; j++) { // unroll
          loaded[i][j] = mat4x4f(depths_of_b(fetch_b(k + 4u * i, tile.quad + j * WORKGROUP + lane)));
        }
      }
      // Registers cannot be indexed at run time, so each turn passes over all of them.
      for (var step = 0u; step < STEPS; step++) { // unroll
        if k == start + 4u * (step - step % STEPS_A_TURN) { held[step] = loaded[step % STEPS_A_TURN]; }
      }
    }

    // The compiler would find these again for each row.
    var taps: array<Place, STEPS>;
    for (var step = 0u; step < STEPS; step++) { // unroll
      if A_WINDOWS { taps[step] = tap_at(min(start / 4u + step, params.a_quads - 1u)); }
    }

    // A row is stored one turn late. Otherwise LLVM sinks each sum to its store, and they run in series.
    var sums: array<vec4f, THREAD_QUADS>;
    for (var turn = 0u; turn <= rows; turn++) {
      if turn > 0u {
        for (var j = 0u; j < THREAD_QUADS; j++) { // unroll
          let quad = j * WORKGROUP + lane;
          let at = (tile.group * params.tile_rows + turn - 1u) * TILE_QUADS + quad;
          var sum = sums[j];
          if start > tile.start { sum += running[at]; }
          if end < tile.end { running[at] = sum; } else { finish(output_at(tile, tile.row + turn - 1u, tile.quad + quad), sum); }
        }
      }
      sums = array<vec4f, THREAD_QUADS>();
      let row = tile.row + min(turn, rows - 1u);
      let window = window_at(row);
      for (var step = 0u; step < STEPS; step++) { // unroll
        var values: vec4f;
        if A_WINDOWS { values = shared_tap(window, taps[step]); } else { values = shared_a(row, start + 4u * step); }
        for (var j = 0u; j < THREAD_QUADS; j++) { // unroll
          sums[j] = add_product(sums[j], held[step][j], values);
        }
      }
    }
  }
}
