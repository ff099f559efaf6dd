// C = epilogue(A × B), where A is [rows, depth] and B is [depth, columns].
//
// This file holds the operand loaders and the epilogue. One of include/gemm_*.wgsl is appended as the
// core, and defines multiply(tile, lane). An operand may be stored transposed, and may be a
// convolution's images or filters, which gemm_windows.wgsl reads in place.
//
// A workgroup owns one tile of C, over one split of the depth. With several splits, C is
// [splits, rows, columns] and is summed afterwards.

#include "gelu.wgsl"
#include "gemm_windows.wgsl"

struct Params {
  rows: u32,
  quads: u32,
  depth: u32,
  tile_rows: u32,
  split_depth: u32,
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
var<storage, read> a: array<vec4<a_t>>;
var<storage, read> b: array<vec4<b_t>>;
// With SCALED, a scale for each column follows the biases.
var<storage, read> bias: array<vec4f>;
// The residual to add, or the slopes to multiply by.
var<storage, read> extra: array<vec4<extra_t>>;
var<storage, read_write> c: array<vec4<c_t>>;
var<storage, read_write> gelu_slopes: array<vec4<gelu_slopes_t>>;
// [splits, rows]: each row of A, summed. Beside a weight's gradient, that is the bias's.
var<storage, read_write> row_sums: array<vec4f>;
// Where the wide core leaves its sums between passes.
var<storage, read_write> running: array<vec4f>;

struct Tile {
  group: u32,
  split: u32,
  row: u32,
  quad: u32,
  start: u32,
  end: u32,
}

fn tiles_across() -> u32 { return (params.quads + TILE_QUADS - 1u) / TILE_QUADS; }

fn run(group: u32, lane: u32) {
  let across = tiles_across();
  let down = (params.rows + params.tile_rows - 1u) / params.tile_rows;
  let split = group / (across * down);
  let start = split * params.split_depth;
  let end = min(start + params.split_depth, params.depth);
  multiply(Tile(group, split, group / across % down * params.tile_rows, group % across * TILE_QUADS, start, end), lane);
}

// Loaders
//
// A load inside a branch is followed by its own wait for memory, so every index is clamped instead. Beyond
// its edges B is then made zero, and so is a window's padding. A may hold any of its own values there: they
// meet B's zeros, or end in rows of C that are never stored.

struct Address {
  index: u32,
  inside: bool,
}

// Of the ith row from a block's first.
fn address_a(first: u32, i: u32, quad: u32) -> Address {
  if A_WINDOWS { return window_address(window_at(min(first + i, params.a_rows - 1u)), min(quad, params.a_quads - 1u), true); }
  let start = min(first * params.a_quads + i * params.a_quads, (params.a_rows - 1u) * params.a_quads);
  return Address(start + min(quad, params.a_quads - 1u), true);
}

fn address_b(row: u32, quad: u32, window: Place) -> Address {
  let inside = (row < params.b_rows) & (quad < params.b_quads);
  if B_WINDOWS { return window_address(window, quad, inside); }
  if B_FILTERS { return filter_address(row, quad, inside); }
  return Address(row * params.b_quads + quad, inside);
}

// One quad of four rows, as they are stored. Nothing is converted yet, since that would wait for the loads.
// They are no matrix, because one in this struct crashes Microsoft's compiler.
struct BlockA {
  rows: array<vec4<a_t>, 4>,
  inside: vec4<bool>,
}

struct BlockB {
  rows: array<vec4<b_t>, 4>,
  inside: vec4<bool>,
}

// Depths k to k + 3 of a quad of A's rows, or of B's columns.
fn fetch_a(k: u32, quad: u32) -> BlockA {
  let corner = select(vec2u(4u * quad, k / 4u), vec2u(k, quad), A_TRANSPOSED);
  var block = BlockA();
  for (var i = 0u; i < 4u; i++) { // unroll
    let address = address_a(corner.x, i, corner.y);
    block.rows[i] = a[select(0u, address.index, address.inside)];
    block.inside[i] = address.inside;
  }
  return block;
}

fn fetch_b(k: u32, quad: u32) -> BlockB {
  let corner = select(vec2u(k, quad), vec2u(4u * quad, k / 4u), B_TRANSPOSED);
  var block = BlockB();
  var window = window_at(corner.x);
  for (var i = 0u; i < 4u; i++) { // unroll
    let address = address_b(corner.x + i, corner.y, window);
    block.rows[i] = b[select(0u, address.index, address.inside)];
    block.inside[i] = address.inside;
    window = next_window(window);
  }
  return block;
}

// A fetched block's values, with a vector for each depth.
fn depths_of_a(block: BlockA) -> mat4x4<a_t> {
  var rows = mat4x4(block.rows[0], block.rows[1], block.rows[2], block.rows[3]);
  for (var i = 0u; i < 4u; i++) { // unroll
    if A_WINDOWS { rows[i] = select(vec4<a_t>(), rows[i], block.inside[i]); }
  }
  if A_TRANSPOSED { return rows; }
  return transpose(rows);
}

fn depths_of_b(block: BlockB) -> mat4x4<b_t> {
  var rows = mat4x4(block.rows[0], block.rows[1], block.rows[2], block.rows[3]);
  for (var i = 0u; i < 4u; i++) { // unroll
    rows[i] = select(vec4<b_t>(), rows[i], block.inside[i]);
  }
  if B_TRANSPOSED { return transpose(rows); }
  return rows;
}

// Epilogue
//
// It has two steps, so that a core can start the loads for several quads before it finishes any.

// A quad of C, and what the epilogue reads for it.
struct Output {
  address: Address,
  scale: vec4f,
  bias: vec4f,
  extra: vec4<extra_t>,
  earlier: vec4<c_t>,
}

fn output_at(tile: Tile, row: u32, quad: u32) -> Output {
  let last_row = min(row, params.rows - 1u);
  let last_quad = min(quad, params.quads - 1u);
  var at = (tile.split * params.rows + last_row) * params.quads + last_quad;
  if C_SCATTERED { at = scattered_pixel(last_row) * params.quads + last_quad; }

  var output = Output();
  output.address = Address(at, (row < params.rows) & (quad < params.quads));
  if SCALED { output.scale = bias[params.quads + last_quad]; }
  if BIAS { output.bias = bias[last_quad]; }
  if SLOPES || RESIDUAL { output.extra = extra[at]; }
  if ACCUMULATE { output.earlier = c[at]; }
  return output;
}

fn finish(output: Output, sum: vec4f) {
  var value = sum;
  if SCALED { value *= output.scale; }
  if BIAS { value += output.bias; }
  let slope = gelu_slope(value);
  if GELU { value = gelu(value); }
  if SLOPES { value *= vec4f(output.extra); }
  if RESIDUAL { value += vec4f(output.extra); }
  if RELU { value = max(value, vec4f()); }
  if ACCUMULATE { value += vec4f(output.earlier); }
  if output.address.inside {
    if SAVE_GELU_SLOPES { gelu_slopes[output.address.index] = vec4<gelu_slopes_t>(slope); }
    c[output.address.index] = as_c(value);
  }
}
