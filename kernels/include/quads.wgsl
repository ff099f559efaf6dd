// A tensor's rows are padded with zeros to whole quads, so every kernel reads and writes vec4.

// Below any real score, and still finite: compilers may assume that nothing is infinite.
const LOWEST = -1e30f;

fn quads_in(count: u32) -> u32 { return (count + 3u) / 4u; }

// Which of a quad's four places lie within a row of `count` values.
fn within(quad: u32, count: u32) -> vec4<bool> { return 4u * quad + vec4u(0, 1, 2, 3) < vec4u(count); }

fn masked(value: vec4f, quad: u32, count: u32) -> vec4f { return select(vec4f(), value, within(quad, count)); }

fn total(value: vec4f) -> f32 { return (value.x + value.y) + (value.z + value.w); }

fn largest(value: vec4f) -> f32 { return max(max(value.x, value.y), max(value.z, value.w)); }

// exp of a value that is at most about 0. Some drivers return NaN far below the range of f32.
fn decay(value: vec4f) -> vec4f { return exp(max(value, vec4f(-87))); }

// sum + block × weights
fn add_product(sum: vec4f, block: mat4x4f, weights: vec4f) -> vec4f {
  let half = fma(block[1], vec4f(weights.y), fma(block[0], vec4f(weights.x), sum));
  return fma(block[3], vec4f(weights.w), fma(block[2], vec4f(weights.z), half));
}

// sum + left × right
fn add_block_product(sum: mat4x4f, left: mat4x4f, right: mat4x4f) -> mat4x4f {
  return mat4x4f(
    add_product(sum[0], left, right[0]),
    add_product(sum[1], left, right[1]),
    add_product(sum[2], left, right[2]),
    add_product(sum[3], left, right[3]),
  );
}
