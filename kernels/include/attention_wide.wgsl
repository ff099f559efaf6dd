// What the three attention kernels for software adapters share. attention_wide_forward.wgsl draws who owns what.
//
// The host prepends:
//   WORKGROUP   threads in a workgroup, which are the lanes of one SIMD register
//   ROWS        how many tokens each thread owns
//   HEAD_QUADS  the head size, in quads
//   STRETCHES   the same, in stretches of STRETCH_QUADS, by which a score's loads and multiplies take turns

#include "attention_inputs.wgsl"

const OWN_ROWS = ROWS * WORKGROUP;

// For each own token: its row of the head, or a number for each token of a visit.
alias Heads = array<array<vec4f, HEAD_QUADS>, ROWS>;
alias Visit = array<vec4f, ROWS>;

fn load_at(part: u32, index: u32) -> vec4f { return vec4f(stored_at(part, index)); }

fn own_token(row: u32) -> u32 { return here.first + row * WORKGROUP + here.lane; }

fn rows_in_use() -> u32 { return (min(here.first + OWN_ROWS, params.tokens) - here.first + WORKGROUP - 1u) / WORKGROUP; }

fn own_statistic(row: u32) -> u32 { return 4u * statistic_index(own_token(row) / 4u) + own_token(row) % 4u; }

fn chunk_end() -> u32 { return min(params.chunk_start + params.chunk, params.tokens); }

// The first quad of a key's row of dS, which is [images, heads, chunk, tokens].
fn slopes_start(key: u32) -> u32 {
  return ((here.image * params.heads + here.head) * params.chunk + key - params.chunk_start) * quads_in(params.tokens);
}

fn load_own(part: u32) -> Heads {
  var own: Heads;
  for (var row = 0u; row < rows_in_use(); row++) {
    let start = row_start(part, own_token(row));
    var values: array<vec4f, HEAD_QUADS>;
    for (var quad = 0u; quad < HEAD_QUADS; quad++) { // unroll
      values[quad] = load_at(part, start + quad);
    }
    // With `own[row]`, every later use of the array would go through memory, at twice the time.
    for (var r = 0u; r < ROWS; r++) { // unroll
      if row == r { own[r] = values; }
    }
  }
  return own;
}

// Always true, though the compiler cannot tell. LLVM would move all of a loop's loads ahead of its multiplies, and
// a branch on this keeps each load beside the multiplies that use it. The test differs for each part and quad, so
// that LLVM cannot merge the branches.
fn always(first: u32, part: u32, quad: u32) -> bool { return first <= params.tokens + part * HEAD_QUADS + quad; }

// The own rows' dot products with a part of the tokens from `first` on. Past the end they are 0.
fn scores(own: ptr<function, Heads>, part: u32, first: u32) -> Visit {
  var visit: Visit;
  for (var token = first; token < min(first + 4u, params.tokens); token++) {
    let start = row_start(part, token);
    var products = array<f32, ROWS>();
    for (var stretch = 0u; stretch < STRETCHES; stretch++) { // unroll
      if always(first, part, stretch * STRETCH_QUADS) {
        for (var step = 0u; step < STRETCH_QUADS; step++) { // unroll
          let quad = stretch * STRETCH_QUADS + step;
          let values = load_at(part, start + quad);
          for (var i = 0u; i < 4u; i++) { // unroll
            for (var r = 0u; r < ROWS; r++) { // unroll
              products[r] = fma((*own)[r][quad][i], values[i], products[r]);
            }
          }
        }
      }
    }
    for (var r = 0u; r < ROWS; r++) { // unroll
      visit[r] = select(visit[r], vec4f(products[r]), vec4u(token - first) == vec4u(0, 1, 2, 3));
    }
  }
  return visit;
}

// sums += weights × a part of the tokens from `first` on.
fn accumulate(sums: ptr<function, Heads>, weights: Visit, part: u32, first: u32) {
  let starts = vec4u(row_start(part, first), row_start(part, first + 1u), row_start(part, first + 2u), row_start(part, first + 3u));
  for (var quad = 0u; quad < HEAD_QUADS; quad++) { // unroll
    if always(first, part, quad) {
      let at = starts + quad;
      let block = mat4x4f(load_at(part, at.x), load_at(part, at.y), load_at(part, at.z), load_at(part, at.w));
      for (var i = 0u; i < 4u; i++) { // unroll
        for (var token = 0u; token < 4u; token++) { // unroll
          for (var r = 0u; r < ROWS; r++) { // unroll
            (*sums)[r][quad][i] = fma(weights[r][token], block[token][i], (*sums)[r][quad][i]);
          }
        }
      }
    }
  }
}

// Writes the sums through the kernel's store(), each row times its factor.
fn store_sums(sums: ptr<function, Heads>, parts: u32, part: u32, factors: array<f32, ROWS>) {
  for (var row = 0u; row < rows_in_use(); row++) {
    var values = (*sums)[0];
    var factor = factors[0];
    for (var r = 0u; r < ROWS; r++) { // unroll
      if row == r {
        values = (*sums)[r];
        factor = factors[r];
      }
    }
    if own_token(row) < params.tokens {
      for (var quad = 0u; quad < HEAD_QUADS; quad++) { // unroll
        store(head_start(own_token(row), parts, part) + quad, factor * values[quad]);
      }
    }
  }
}

fn each_row(value: f32) -> array<f32, ROWS> {
  var values: array<f32, ROWS>;
  for (var r = 0u; r < ROWS; r++) { // unroll
    values[r] = value;
  }
  return values;
}
