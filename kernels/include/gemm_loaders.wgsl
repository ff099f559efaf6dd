// How a product reads A and B, in blocks of 4 × 4 values.
//
// Options:
//   A_TRANSPOSED, B_TRANSPOSED  the operand is stored with its axes swapped
//   A_WINDOWS, B_WINDOWS        it is a convolution's images, read as a row for each window (gemm_windows.wgsl)
//   PADDED                      some of those windows reach past their image
//   B_FILTERS                   B is a convolution's filters, as its input gradient reads them
//
// A GPU waits for a load that is inside a branch before it starts the next, so no load is in one: every index is
// clamped instead. Beyond its edges B is then made zero, and so is a window's padding. A may hold any of its own
// values there, since they meet B's zeros, or end in rows of C that are never stored.

#include "gemm_tiles.wgsl"
#include "gemm_windows.wgsl"

var<storage, read> a: array<vec4<a_t>>;
var<storage, read> b: array<vec4<b_t>>;

// The first quad of this workgroup's A.
fn a_start() -> u32 { return product * params.a_stride * params.a_quads; }

// The address of a quad in row `first + i` of A as it is stored.
fn address_a(first: u32, i: u32, quad: u32) -> Address {
  if has(A_WINDOWS) { return window_address(window_at(min(first + i, params.a_rows - 1u)), min(quad, params.a_quads - 1u), true); }
  let start = min(first * params.a_quads + i * params.a_quads, (params.a_rows - 1u) * params.a_quads);
  return Address(a_start() + start + min(quad, params.a_quads - 1u), true);
}

fn address_b(row: u32, quad: u32, window: Place) -> Address {
  let inside = (row < params.b_rows) & (quad < params.b_quads);
  if has(B_WINDOWS) { return window_address(window, quad, inside); }
  if has(B_FILTERS) { return filter_address(row, quad, inside); }
  return Address((product * params.b_stride + row) * params.b_quads + quad, inside);
}

// One quad of four rows, as they are stored. Nothing is converted yet, since that would wait for the loads.
// The rows are an array because a matrix in this struct crashes Microsoft's compiler.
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
  let corner = select(vec2u(4u * quad, k / 4u), vec2u(k, quad), has(A_TRANSPOSED));
  var block = BlockA();
  for (var i = 0u; i < 4u; i++) { // unroll
    let address = address_a(corner.x, i, corner.y);
    block.rows[i] = a[select(0u, address.index, address.inside)];
    block.inside[i] = address.inside;
  }
  return block;
}

fn fetch_b(k: u32, quad: u32) -> BlockB {
  let corner = select(vec2u(k, quad), vec2u(4u * quad, k / 4u), has(B_TRANSPOSED));
  var block = BlockB();
  var window = Place();
  if has(B_WINDOWS) { window = window_at(corner.x); }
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
    if has(A_WINDOWS) { rows[i] = select(vec4<a_t>(), rows[i], block.inside[i]); }
  }
  if has(A_TRANSPOSED) { return rows; }
  return transpose(rows);
}

fn depths_of_b(block: BlockB) -> mat4x4<b_t> {
  var rows = mat4x4(block.rows[0], block.rows[1], block.rows[2], block.rows[3]);
  for (var i = 0u; i < 4u; i++) { // unroll
    rows[i] = select(vec4<b_t>(), rows[i], block.inside[i]);
  }
  if has(B_TRANSPOSED) { return transpose(rows); }
  return rows;
}
