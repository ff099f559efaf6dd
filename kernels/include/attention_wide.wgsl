// What the three attention kernels for software adapters share. A thread has ROWS tokens to itself and
// holds them in registers. It visits the other tokens four at a time, and those loads are the same in
// every lane. Nothing needs a barrier.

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

fn hold(part: u32) -> Heads {
  var held: Heads;
  for (var row = 0u; row < rows_in_use(); row++) {
    let start = row_start(part, own_token(row));
    var values: array<vec4f, HEAD_QUADS>;
    for (var quad = 0u; quad < HEAD_QUADS; quad++) { // unroll
      values[quad] = load_at(part, start + quad);
    }
    // Registers cannot be indexed at run time.
    for (var r = 0u; r < ROWS; r++) { // unroll
      if row == r { held[r] = values; }
    }
  }
  return held;
}

// True, though the compiler cannot tell. A branch on it keeps loads beside their multiplies, where LLVM
// would do all the loads first. Each part and quad has its own test, so that branches are not merged.
fn always(first: u32, part: u32, quad: u32) -> bool { return first <= params.tokens + part * HEAD_QUADS + quad; }

// The held rows' dot products with a part of the tokens from `first` on. Past the end they are 0.
fn scores(held: ptr<function, Heads>, part: u32, first: u32) -> Visit {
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
              products[r] = fma((*held)[r][quad][i], values[i], products[r]);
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
