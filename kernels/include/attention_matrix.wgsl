// The attention core for tensor cores. Each of SUBGROUPS subgroups holds BANDS fragments' worth of the
// own tokens, and their sums, in fragments. Scores pass through workgroup memory to reach the threads,
// and weights pass back the same way.

#include "fragments.wgsl"

const PADDED_QUADS = SLICES * ACROSS;
// Two spare quads a row keep fragment loads off each other's memory banks.
const OWN_STRIDE = ACROSS + 2u;
const OTHER_STRIDE = PADDED_QUADS + 2u;

// A row for each own token: one slice of its head, or its weights.
var<workgroup> own_tile: array<vec4<Operand>, OWN_ROWS * OWN_STRIDE>;
// A row for each other token: its whole head.
var<workgroup> other_tile: array<vec4<Operand>, OTHER_ROWS * OTHER_STRIDE>;
// A row for each own token: its scores, or one slice of its sums.
var<workgroup> leaving: array<vec4f, OWN_ROWS * ACROSS>;

// A slice, or a visit's other tokens, spans DEPTHS fragments as a depth and WIDTHS as a width.
alias Held = array<array<array<Left, DEPTHS>, SLICES>, BANDS>;
struct Sums {
  slices: Slices,
  unsettled: array<array<array<Sum, WIDTHS>, SLICES>, BANDS>,
}

fn band_row(band: u32) -> u32 { return (subgroup * BANDS + band) * FRAGMENT_M; }

fn stage_own(rows: mat4x4f) {
  for (var i = 0u; i < 4u; i++) { // unroll
    own_tile[(4u * down() + i) * OWN_STRIDE + across()] = vec4<Operand>(rows[i]);
  }
}

fn stage_other(part: u32, first: u32) {
  for (var n = here.lane; n < OTHER_ROWS * PADDED_QUADS; n += WORKGROUP) {
    let row = n / PADDED_QUADS;
    other_tile[row * OTHER_STRIDE + n % PADDED_QUADS] = vec4<Operand>(load(part, first + row, n % PADDED_QUADS));
  }
}

fn own_fragment(band: u32, depth: u32) -> Left {
  return subgroupMatrixLoad<Left, row_major>(&own_tile, band_row(band) * OWN_STRIDE + depth * FRAGMENT_K / 4u, OWN_STRIDE);
}

fn release(band: u32, width: u32, sum: Sum) {
  subgroupMatrixStore<row_major>(&leaving, band_row(band) * ACROSS + width * FRAGMENT_N / 4u, sum, ACROSS);
}

fn collect() -> mat4x4f {
  workgroupBarrier();
  let at = 4u * down() * ACROSS + across();
  let rows = mat4x4f(leaving[at], leaving[at + ACROSS], leaving[at + 2u * ACROSS], leaving[at + 3u * ACROSS]);
  workgroupBarrier();
  return transpose(rows);
}

fn hold(held: ptr<function, Held>, part: u32) {
  for (var slice = 0u; slice < SLICES; slice++) { // unroll
    stage_own(load_block(part, 4u * own_quad(), slice * ACROSS + across()));
    workgroupBarrier();
    if subgroup < SUBGROUPS {
      for (var band = 0u; band < BANDS; band++) { // unroll
        for (var depth = 0u; depth < DEPTHS; depth++) { // unroll
          (*held)[band][slice][depth] = own_fragment(band, depth);
        }
      }
    }
    workgroupBarrier();
  }
}

fn scores(held: ptr<function, Held>, own: u32, other: u32, first: u32) -> mat4x4f {
  stage_other(other, first);
  workgroupBarrier();
  if subgroup < SUBGROUPS {
    for (var width = 0u; width < WIDTHS; width++) {
      var products = array<Sum, BANDS>();
      for (var slice = 0u; slice < SLICES; slice++) { // unroll
        for (var depth = 0u; depth < DEPTHS; depth++) { // unroll
          let at = width * FRAGMENT_N * OTHER_STRIDE + slice * ACROSS + depth * FRAGMENT_K / 4u;
          let right = subgroupMatrixLoad<Right, col_major>(&other_tile, at, OTHER_STRIDE);
          for (var band = 0u; band < BANDS; band++) { // unroll
            products[band] = subgroupMatrixMultiplyAccumulate((*held)[band][slice][depth], right, products[band]);
          }
        }
      }
      for (var band = 0u; band < BANDS; band++) { // unroll
        release(band, width, products[band]);
      }
    }
  }
  return collect();
}

fn accumulate(sums: ptr<function, Sums>, weights: mat4x4f, part: u32, first: u32) {
  stage_own(transpose(weights));
  stage_other(part, first);
  workgroupBarrier();
  if subgroup < SUBGROUPS {
    for (var depth = 0u; depth < DEPTHS; depth++) {
      for (var band = 0u; band < BANDS; band++) { // unroll
        let left = own_fragment(band, depth);
        for (var slice = 0u; slice < SLICES; slice++) { // unroll
          for (var width = 0u; width < WIDTHS; width++) { // unroll
            let at = depth * FRAGMENT_K * OTHER_STRIDE + slice * ACROSS + width * FRAGMENT_N / 4u;
            let right = subgroupMatrixLoad<Right, row_major>(&other_tile, at, OTHER_STRIDE);
            let sum = &(*sums).unsettled[band][slice][width];
            *sum = subgroupMatrixMultiplyAccumulate(left, right, *sum);
          }
        }
      }
    }
  }
  workgroupBarrier();
}

fn settle(sums: ptr<function, Sums>) {
  for (var slice = 0u; slice < SLICES; slice++) { // unroll
    if subgroup < SUBGROUPS {
      for (var band = 0u; band < BANDS; band++) { // unroll
        for (var width = 0u; width < WIDTHS; width++) { // unroll
          release(band, width, (*sums).unsettled[band][slice][width]);
          (*sums).unsettled[band][slice][width] = Sum();
        }
      }
    }
    (*sums).slices[slice] += collect();
  }
}
