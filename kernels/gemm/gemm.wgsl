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
// The residual to add, or the input of the GELU whose slope to multiply by.
var<storage, read> extra: array<vec4<extra_t>>;
var<storage, read_write> c: array<vec4<c_t>>;
var<storage, read_write> before_gelu: array<vec4<before_gelu_t>>;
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

fn run(group: u32, lane: u32) {
  let across = (params.quads + TILE_QUADS - 1u) / TILE_QUADS;
  let down = (params.rows + params.tile_rows - 1u) / params.tile_rows;
  let split = group / (across * down);
  let start = split * params.split_depth;
  let end = min(start + params.split_depth, params.depth);
  multiply(Tile(group, split, group / across % down * params.tile_rows, group % across * TILE_QUADS, start, end), lane);
}

// Loaders

// A quad of an operand as it is stored, or zeros beyond its edges.
fn load_a(row: u32, quad: u32) -> vec4f {
  if row >= params.a_rows || quad >= params.a_quads { return vec4f(); }
  if !A_WINDOWS { return vec4f(a[row * params.a_quads + quad]); }
  let window = window_at(row);
  let tap = tap_at(quad);
  if !in_image(window, tap) { return vec4f(); }
  return vec4f(a[window.index + tap.index]);
}

fn load_b(row: u32, quad: u32) -> vec4f {
  var inside = row < params.b_rows && quad < params.b_quads;
  var index = row * params.b_quads + quad;
  if B_WINDOWS {
    let window = window_at(row);
    let tap = tap_at(quad);
    inside &= in_image(window, tap);
    index = u32(window.index + tap.index);
  }
  if B_FILTERS {
    let at = filter_at(row);
    inside &= at.x < params.filter_count;
    index = (at.x * params.filter_taps + at.y) * params.b_quads + quad;
  }
  if !inside { return vec4f(); }
  if B_GELU { return gelu(vec4f(b[index])); }
  return vec4f(b[index]);
}

// Depths k to k + 3 of four rows of A, or of four columns of B: one vector for each depth.
fn block_a(k: u32, quad: u32) -> mat4x4f {
  if A_TRANSPOSED { return mat4x4f(load_a(k, quad), load_a(k + 1u, quad), load_a(k + 2u, quad), load_a(k + 3u, quad)); }
  let row = 4u * quad;
  let at = k / 4u;
  return transpose(mat4x4f(load_a(row, at), load_a(row + 1u, at), load_a(row + 2u, at), load_a(row + 3u, at)));
}

fn block_b(k: u32, quad: u32) -> mat4x4f {
  if !B_TRANSPOSED { return mat4x4f(load_b(k, quad), load_b(k + 1u, quad), load_b(k + 2u, quad), load_b(k + 3u, quad)); }
  let row = 4u * quad;
  let at = k / 4u;
  return transpose(mat4x4f(load_b(row, at), load_b(row + 1u, at), load_b(row + 2u, at), load_b(row + 3u, at)));
}

// Epilogue

fn finish(tile: Tile, row: u32, quad: u32, sum: vec4f) {
  if row >= params.rows || quad >= params.quads { return; }
  var at = (tile.split * params.rows + row) * params.quads + quad;
  if C_SCATTERED { at = scattered_pixel(row) * params.quads + quad; }

  var value = sum;
  if SCALED { value *= bias[params.quads + quad]; }
  if BIAS { value += bias[quad]; }
  if SAVE_BEFORE_GELU { before_gelu[at] = vec4<before_gelu_t>(value); }
  if GELU { value = gelu(value); }
  if GELU_SLOPE { value *= gelu_slope(vec4f(extra[at])); }
  if RESIDUAL { value += vec4f(extra[at]); }
  if RELU { value = max(value, vec4f()); }
  if ACCUMULATE { value += vec4f(c[at]); }
  c[at] = vec4<c_t>(value);
}
