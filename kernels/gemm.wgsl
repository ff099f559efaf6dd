// C = epilogue(A × B), where A is [rows, depth] and B is [depth, columns].
//
// This file holds the operand loaders and the epilogue. One of include/gemm_*.wgsl is appended as the
// core, and defines multiply(tile, lane). An operand may be stored transposed, and may be an image
// [images, height, width, channels] read as a matrix with a row for each patch.
//
// A workgroup owns one tile of C, over one split of the depth. With several splits, C is
// [splits, rows, columns] and is summed afterwards.

#include "gelu.wgsl"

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
  // Of the operand that is an image.
  image_height: u32,
  image_row_quads: u32,
  patch_size: u32,
  patch_row_quads: u32,
}

var<uniform> params: Params;
var<storage, read> a: array<vec4<a_t>>;
var<storage, read> b: array<vec4<b_t>>;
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

fn patch_index(row: u32, quad: u32) -> u32 {
  let across = params.image_row_quads / params.patch_row_quads;
  let down = params.image_height / params.patch_size;
  let image = row / (across * down);
  let y = row / across % down * params.patch_size + quad / params.patch_row_quads;
  let x = row % across * params.patch_row_quads + quad % params.patch_row_quads;
  return (image * params.image_height + y) * params.image_row_quads + x;
}

fn index_a(row: u32, quad: u32) -> u32 {
  if A_PATCHES { return patch_index(row, quad); }
  return row * params.a_quads + quad;
}

fn index_b(row: u32, quad: u32) -> u32 {
  if B_PATCHES { return patch_index(row, quad); }
  return row * params.b_quads + quad;
}

// A quad of an operand as it is stored, or zeros beyond its edges.
fn load_a(row: u32, quad: u32) -> vec4f {
  if row >= params.a_rows || quad >= params.a_quads { return vec4f(); }
  return vec4f(a[index_a(row, quad)]);
}

fn load_b(row: u32, quad: u32) -> vec4f {
  if row >= params.b_rows || quad >= params.b_quads { return vec4f(); }
  let value = vec4f(b[index_b(row, quad)]);
  if B_GELU { return gelu(value); }
  return value;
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
  if C_PATCHES { at = patch_index(row, quad); }

  var value = sum;
  if BIAS { value += bias[quad]; }
  if SAVE_BEFORE_GELU { before_gelu[at] = vec4<before_gelu_t>(value); }
  if GELU { value = gelu(value); }
  if GELU_SLOPE { value *= gelu_slope(vec4f(extra[at])); }
  if RESIDUAL { value += vec4f(extra[at]); }
  if ACCUMULATE { value += vec4f(c[at]); }
  c[at] = vec4<c_t>(value);
}
