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

// Has a block computed by this point, by using it in a branch that is never taken. Otherwise LLVM does
// all of a visit's loads first, spills them, and then spills the sums too.
fn pin(block: mat4x4f, first: u32, part: u32, quad: u32) {
  let never = first > params.tokens + part * HEAD_QUADS + quad;
  if never { here.down = bitcast<u32>(total(block[0] + block[1] + block[2] + block[3])) + here.down; }
}

fn scores(held: ptr<function, Held>, own: u32, other: u32, first: u32) -> mat4x4f {
  var block: mat4x4f;
  for (var quad = 0u; quad < HEAD_QUADS; quad++) { // unroll
    block = add_block_product(block, (*held)[quad], load_block(other, first, quad));
    pin(block, first, other, quad);
  }
  return block;
}

fn accumulate(sums: ptr<function, Sums>, weights: mat4x4f, part: u32, first: u32) {
  for (var quad = 0u; quad < HEAD_QUADS; quad++) { // unroll
    let sum = add_block_product((*sums).slices[quad], weights, transpose(load_block(part, first, quad)));
    (*sums).slices[quad] = sum;
    pin(sum, first, part, quad);
  }
}

fn settle(sums: ptr<function, Sums>) {}
