// What every product C = epilogue(A × B) is told, and which part of it a workgroup owns.
// A is [rows, depth] and B is [depth, columns]. A quad is four values along a row.
//
// A product with a small C and a long depth, such as a weight's gradient, would leave most of a GPU idle. Its
// depth is then cut into splits: C is [splits, rows, columns], and a later kernel adds up the splits.
//
// The host prepends:
//   WORKGROUP             threads in a workgroup
//   a_t, b_t, c_t, …      f32 or f16, for the buffer of that name
//   BATCHED               an option: several products of one shape, as Winograd's algorithm needs
//   A_TRANSPOSED, BIAS, … the other options, listed in gemm_loaders.wgsl and gemm_epilogue.wgsl. Each is a bit.
//   FIXED_OPTIONS         the options that are on in this pipeline
//   RUN_TIME_OPTIONS      those that it reads from `params.options`, so that many products can share it
// The kernel defines TILE_QUADS, the width of its tile.

#include "quads.wgsl"

struct Params {
  rows: u32,
  quads: u32,
  depth: u32,
  tile_rows: u32,
  split_depth: u32,
  options: u32,
  // With BATCHED: how many products there are, and the rows from one's A, B or C to the next one's.
  products: u32,
  a_stride: u32,
  b_stride: u32,
  c_stride: u32,
  // Each operand's size as it is stored.
  a_rows: u32,
  a_quads: u32,
  b_rows: u32,
  b_quads: u32,
  // Of the operand that is windows on images.
  grid_height: u32,
  grid_width: u32,
  image_height: i32,
  image_width: i32,
  pixel_quads: u32,
  per_pixel_quads: f32,
  taps_across: u32,
  per_taps_across: f32,
  stride_y: i32,
  stride_x: i32,
  top: i32,
  left: i32,
  // Of B as filters, in taps.
  filter_count: u32,
  filter_taps: u32,
  first_tap: u32,
  tap_down: u32,
  tap_across: u32,
  // Of a scattered C, in pixels.
  c_first: u32,
  c_image: u32,
  c_down: u32,
  c_across: u32,
}

var<uniform> params: Params;

// A fixed option costs nothing, since the compiler works this out.
fn has(option: u32) -> bool { return ((FIXED_OPTIONS | (params.options & RUN_TIME_OPTIONS)) & option) != 0u; }

// A workgroup's tile of C, by its first row and quad, and the depths that it sums over.
struct Tile {
  group: u32,
  split: u32,
  row: u32,
  quad: u32,
  start: u32,
  end: u32,
}

// Which of the BATCHED products this workgroup works on.
var<private> product: u32;

fn tiles_across() -> u32 { return (params.quads + TILE_QUADS - 1u) / TILE_QUADS; }

// Workgroups go across C, then down it, then through the batched products, and then through the splits.
fn find_tile(group: u32) -> Tile {
  let across = tiles_across();
  let down = (params.rows + params.tile_rows - 1u) / params.tile_rows;
  var split = group / (across * down);
  if has(BATCHED) {
    product = split % params.products;
    split /= params.products;
  }
  let start = split * params.split_depth;
  let end = min(start + params.split_depth, params.depth);
  return Tile(group, split, group / across % down * params.tile_rows, group % across * TILE_QUADS, start, end);
}

// A quad's place in its buffer, and whether the matrix has such a quad at all.
struct Address {
  index: u32,
  inside: bool,
}
