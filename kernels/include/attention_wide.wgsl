// The attention core for software adapters. A thread has its four tokens to itself and holds them in
// registers, so the other tokens' loads are the same in every lane, and nothing needs a barrier.

alias Held = array<mat4x4f, HEAD_QUADS>;
struct Sums { slices: Slices }

var<private> passed: vec4f;

fn share(value: vec4f) { passed = value; }

fn shared_by(thread: u32) -> vec4f { return passed; }

fn hold(held: ptr<function, Held>, part: u32) {
  for (var token = 4u * own_quad(); token < own_end(); token++) {
    let chosen = vec4u(token % 4u) == vec4u(0, 1, 2, 3);
    for (var quad = 0u; quad < HEAD_QUADS; quad++) { // unroll
      let values = load(part, token, quad);
      for (var i = 0u; i < 4u; i++) { // unroll
        (*held)[quad][i] = select((*held)[quad][i], vec4f(values[i]), chosen);
      }
    }
  }
}

// Always true, which the compiler cannot tell. A branch on it keeps each quad's loads beside its
// multiplies. Without one, LLVM does all the loads first and spills them.
fn apart(first: u32, part: u32, quad: u32) -> bool { return first <= params.tokens + part * HEAD_QUADS + quad; }

fn scores(held: ptr<function, Held>, own: u32, other: u32, first: u32) -> mat4x4f {
  var block: mat4x4f;
  for (var quad = 0u; quad < HEAD_QUADS; quad++) { // unroll
    if apart(first, other, quad) { block = add_block_product(block, (*held)[quad], load_block(other, first, quad)); }
  }
  return block;
}

fn accumulate(sums: ptr<function, Sums>, weights: mat4x4f, part: u32, first: u32) {
  for (var quad = 0u; quad < HEAD_QUADS; quad++) { // unroll
    if apart(first, part, quad) {
      (*sums).slices[quad] = add_block_product((*sums).slices[quad], weights, transpose(load_block(part, first, quad)));
    }
  }
}

fn settle(sums: ptr<function, Sums>) {}
