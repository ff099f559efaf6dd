// C = epilogue(A × B) on a software adapter. A is [rows, depth], never transposed, and B is [depth, columns].
//
// There a workgroup is one SIMD register, and its threads are the lanes. A load whose address differs by lane
// costs as much as dozens of multiplies, while one that all lanes share is cheap. So a workgroup loads a panel of B
// once, into the threads' own memory, and then every row of its tile of A streams past that panel.
//
//                          ┌─────────┬─────────┐
//                          │ 0 1 … 7 │ 0 1 … 7 │ a panel of B    Each digit is a quad of columns, and
//                          │ 0 1 … 7 │ 0 1 … 7 │                 names the thread that owns it: here 8
//                          └─────────┴─────────┘                 threads have 2 quads each.
//            ┌──────────┐  ┌─────────┬─────────┐
//   a row of │ all lanes│  │ 0 1 … 7 │ 0 1 … 7 │ a row of sums   A panel stays in the processor's cache.
//   A        │          │  │         │         │                 A longer depth takes several panels, and
//            └──────────┘  └─────────┴─────────┘                 the sums wait in `running` between them.
//            PANEL_DEPTH       4 × TILE_QUADS
//
// The host prepends these, and those that the included files list:
//   THREAD_QUADS     each thread's quads of columns
//   STEPS            a panel's depth, in quads
//   STRETCHES        the same, in stretches of STRETCH_STEPS. A row skips a stretch that lies past the depth's
//                    end, or in a convolution's padding.
//   TESTS_EACH_STEP  whether one stretch may span several taps of a padded window, and so cannot be skipped whole

#include "gemm_loaders.wgsl"
#include "gemm_epilogue.wgsl"

const TILE_QUADS = WORKGROUP * THREAD_QUADS;
const PANEL_DEPTH = 4u * STEPS;
const STRETCH_DEPTH = 4u * STRETCH_STEPS;

// [workgroups, tile rows, TILE_QUADS]
var<storage, read_write> running: array<vec4f>;

// A 4 × 4 block of B for each step of the depth and each of the thread's quads.
var<private> panel: array<mat4x4f, STEPS * THREAD_QUADS>;
// Where each step reads in a row of A, or with A_WINDOWS in a window. They are found once for all rows.
var<private> taps: array<Place, STEPS>;

alias Sums = array<vec4f, THREAD_QUADS>;

fn run(group: u32, lane: u32) {
  let tile = find_tile(group);
  let rows = min(params.tile_rows, params.rows - tile.row);
  // One index that is unknown until run time makes the compiler keep the panel in memory. As separate variables,
  // all of it would be copied on each turn of the loops.
  panel[group % THREAD_QUADS + group % 2u][0].x = 0;

  for (var start = tile.start; start < tile.end; start += PANEL_DEPTH) {
    let end = min(start + PANEL_DEPTH, tile.end);
    load_panel(start, end, tile.quad + lane);
    for (var row = 0u; row < rows; row++) {
      let sums = row_times_panel(tile.row + row, start, end);
      for (var j = 0u; j < THREAD_QUADS; j++) { // unroll
        let quad = j * WORKGROUP + lane;
        let at = (group * params.tile_rows + row) * TILE_QUADS + quad;
        var sum = sums[j];
        if start > tile.start { sum += running[at]; }
        if end < tile.end { running[at] = sum; } else { store(tile, tile.row + row, tile.quad + quad, sum); }
      }
    }
  }
}

// Past `end` the loader gives zeros, which fill the last stretch.
fn load_panel(start: u32, end: u32, first_quad: u32) {
  let stretches = (end - start + STRETCH_DEPTH - 1u) / STRETCH_DEPTH;
  for (var n = 0u; n < stretches * STRETCH_STEPS * THREAD_QUADS; n++) {
    let block = mat4x4f(depths_of_b(fetch_b(start + n / THREAD_QUADS * 4u, first_quad + n % THREAD_QUADS * WORKGROUP)));
    // `panel[n] = block` would store each lane apart. At a constant index, all lanes are one store.
    for (var stretch = 0u; stretch < STRETCHES; stretch++) { // unroll
      if n / (STRETCH_STEPS * THREAD_QUADS) == stretch {
        for (var step = 0u; step < STRETCH_STEPS; step++) { // unroll
          for (var j = 0u; j < THREAD_QUADS; j++) { // unroll
            let at = (stretch * STRETCH_STEPS + step) * THREAD_QUADS + j;
            if n == at { panel[at] = block; }
          }
        }
      }
    }
  }
  // Past the row's end any of its values will do, since B is zero there.
  for (var step = 0u; step < STEPS; step++) { // unroll
    let quad = min(start / 4u + step, params.a_quads - 1u);
    taps[step] = tap_at(quad);
    taps[step].index = select(i32(quad), taps[step].index, has(A_WINDOWS));
  }
}

fn row_times_panel(row: u32, start: u32, end: u32) -> Sums {
  // A plain row is a window that has no padding.
  var window = Place(0, 0, i32(a_start() + row * params.a_quads));
  if has(A_WINDOWS) { window = window_at(row); }

  var sums = Sums();
  for (var stretch = 0u; stretch < STRETCHES; stretch++) { // unroll
    let all_padding = !TESTS_EACH_STEP & has(A_WINDOWS) & !in_image(window, taps[stretch * STRETCH_STEPS]);
    if (start + stretch * STRETCH_DEPTH < end) & !all_padding {
      for (var i = 0u; i < STRETCH_STEPS; i++) { // unroll
        let step = stretch * STRETCH_STEPS + i;
        let values = quad_of_a(window, taps[step]);
        for (var j = 0u; j < THREAD_QUADS; j++) { // unroll
          sums[j] = add_product(sums[j], panel[step * THREAD_QUADS + j], values);
        }
      }
    }
  }
  return sums;
}

// It loads even in the padding, because a branch for one quad costs more than the load that it would save.
fn quad_of_a(window: Place, tap: Place) -> vec4f {
  let inside = !TESTS_EACH_STEP || in_image(window, tap);
  // The mask tells the compiler that the index is not negative, which halves its bounds checks.
  let index = u32(select(0, window.index + tap.index, inside)) & 0x07ffffffu;
  return select(vec4f(), vec4f(a[index]), inside);
}

// The options are read at run time, and most products have no epilogue, so one test skips all of it.
fn store(tile: Tile, row: u32, quad: u32, sum: vec4f) {
  if has(SCALED | BIAS | GELU | SLOPES | RESIDUAL | RELU | ACCUMULATE) {
    finish(output_at(tile, row, quad), sum);
  } else {
    let address = address_c(tile, row, quad);
    if address.inside { c[address.index] = as_c(sum); }
  }
}
