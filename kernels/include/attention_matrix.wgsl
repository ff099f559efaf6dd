// Attention's products on tensor cores, as attention.wgsl lists them.
//
// Each subgroup keeps some of the own tokens, and their sums, in fragments. WGSL does not say which thread holds
// which value of a fragment. So scores pass through workgroup memory to reach the threads, which take the softmax,
// and the weights pass back the same way.
//
// The host prepends these, and those of fragments.wgsl:
//   SUBGROUPS       how many subgroups multiply
//   BANDS           each one's own tokens, in fragments' heights
//   DEPTHS, WIDTHS  OTHER_ROWS, in fragments' depths and in their widths

#include "fragments.wgsl"

// Every product sums along its tiles' rows, so that a fragment is a few wide reads. Two spare quads a row
// keep those off each other's memory banks.
const STRIDE = ACROSS + 2u;
const HEAD_STRIDE = PADDED_QUADS + 2u;

// A row for each own token: one slice of its head, or its weights.
var<workgroup> own_tile: array<vec4<Operand>, OWN_ROWS * STRIDE>;
// The fetched rows: a row for each token, or a row for each place in the head.
var<workgroup> other_tile: array<vec4<Operand>, max(OTHER_ROWS * HEAD_STRIDE, 4u * PADDED_QUADS * STRIDE)>;
// A row for each own token: its scores, or one slice of its sums.
var<workgroup> scratch: array<vec4f, OWN_ROWS * ACROSS>;

// A slice, or a visit's other tokens, spans DEPTHS fragments as a depth and WIDTHS as a width.
alias OwnRows = array<array<array<Left, DEPTHS>, SLICES>, BANDS>;
struct Sums {
  slices: Slices,
  fragments: array<array<array<Sum, WIDTHS>, SLICES>, BANDS>,
}

fn band_row(band: u32) -> u32 { return (subgroup * BANDS + band) * FRAGMENT_M; }

fn stage_own(rows: mat4x4f) {
  for (var i = 0u; i < 4u; i++) { // unroll
    own_tile[(4u * down() + i) * STRIDE + across()] = vec4<Operand>(rows[i]);
  }
}

fn stage_other(fetched: Fetched, by_token: bool) {
  for (var i = 0u; i < FETCHES; i++) { // unroll
    let place = block_place(i);
    let tokens = in_head(fetched[i], place.head);
    let places = transpose(tokens);
    if place.exists {
      for (var row = 0u; row < 4u; row++) { // unroll
        if by_token {
          other_tile[(4u * place.tokens + row) * HEAD_STRIDE + place.head] = vec4<Operand>(tokens[row]);
        } else {
          other_tile[(4u * place.head + row) * STRIDE + place.tokens] = vec4<Operand>(places[row]);
        }
      }
    }
  }
}

fn own_fragment(band: u32, depth: u32) -> Left {
  return subgroupMatrixLoad<Left, row_major>(&own_tile, band_row(band) * STRIDE + depth * FRAGMENT_K / 4u, STRIDE);
}

// Puts a fragment of results into `scratch`, from where spilled_block() gives each thread its 4 × 4 block.
fn spill_fragment(band: u32, width: u32, sum: Sum) {
  subgroupMatrixStore<row_major>(&scratch, band_row(band) * ACROSS + width * FRAGMENT_N / 4u, sum, ACROSS);
}

fn spilled_block() -> mat4x4f {
  workgroupBarrier();
  let at = 4u * down() * ACROSS + across();
  return transpose(mat4x4f(scratch[at], scratch[at + ACROSS], scratch[at + 2u * ACROSS], scratch[at + 3u * ACROSS]));
}

fn load_own(own: ptr<function, OwnRows>, part: u32) {
  for (var slice = 0u; slice < SLICES; slice++) { // unroll
    stage_own(mat4x4f(own_block(part, slice)));
    workgroupBarrier();
    if multiplies() {
      for (var band = 0u; band < BANDS; band++) { // unroll
        for (var depth = 0u; depth < DEPTHS; depth++) { // unroll
          (*own)[band][slice][depth] = own_fragment(band, depth);
        }
      }
    }
    workgroupBarrier();
  }
}

fn scores(own: ptr<function, OwnRows>, fetched: Fetched) -> mat4x4f {
  stage_other(fetched, true);
  workgroupBarrier();
  if multiplies() {
    for (var width = 0u; width < WIDTHS; width++) {
      var products = array<Sum, BANDS>();
      for (var slice = 0u; slice < SLICES; slice++) { // unroll
        for (var depth = 0u; depth < DEPTHS; depth++) { // unroll
          let at = width * FRAGMENT_N * HEAD_STRIDE + slice * ACROSS + depth * FRAGMENT_K / 4u;
          let right = subgroupMatrixLoad<Right, col_major>(&other_tile, at, HEAD_STRIDE);
          for (var band = 0u; band < BANDS; band++) { // unroll
            products[band] = subgroupMatrixMultiplyAccumulate((*own)[band][slice][depth], right, products[band]);
          }
        }
      }
      for (var band = 0u; band < BANDS; band++) { // unroll
        spill_fragment(band, width, products[band]);
      }
    }
  }
  return spilled_block();
}

fn accumulate(sums: ptr<function, Sums>, weights: mat4x4f, fetched: Fetched) {
  stage_own(transpose(weights));
  stage_other(fetched, false);
  workgroupBarrier();
  if multiplies() {
    for (var depth = 0u; depth < DEPTHS; depth++) {
      for (var band = 0u; band < BANDS; band++) { // unroll
        let left = own_fragment(band, depth);
        for (var slice = 0u; slice < SLICES; slice++) { // unroll
          for (var width = 0u; width < WIDTHS; width++) { // unroll
            let at = (4u * slice * ACROSS + width * FRAGMENT_N) * STRIDE + depth * FRAGMENT_K / 4u;
            let right = subgroupMatrixLoad<Right, col_major>(&other_tile, at, STRIDE);
            let sum = &(*sums).fragments[band][slice][width];
            *sum = subgroupMatrixMultiplyAccumulate(left, right, *sum);
          }
        }
      }
    }
  }
  workgroupBarrier();
}

fn gather_sums(sums: ptr<function, Sums>) {
  for (var slice = 0u; slice < SLICES; slice++) { // unroll
    workgroupBarrier();
    if multiplies() {
      for (var band = 0u; band < BANDS; band++) { // unroll
        for (var width = 0u; width < WIDTHS; width++) { // unroll
          spill_fragment(band, width, (*sums).fragments[band][slice][width]);
          (*sums).fragments[band][slice][width] = Sum();
        }
      }
    }
    (*sums).slices[slice] += spilled_block();
  }
}
