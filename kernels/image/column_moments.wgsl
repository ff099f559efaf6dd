// The mean and the variance of each channel, in each column of each image. A thread owns a column.

struct Params {
  columns: u32,
  size: u32,
}

var<uniform> params: Params;
// RGBA bytes.
var<storage, read> source: array<u32>;
// Two quads a column: the means, and the variances.
var<storage, read_write> moments: array<vec4f>;

fn run(group: u32, lane: u32) {
  let column = group * WORKGROUP + lane;
  if column >= params.columns { return; }
  let size = params.size;
  let top = column / size * size * size + column % size;

  var sum = vec4f();
  for (var row = 0u; row < size; row++) { sum += unpack4x8unorm(source[top + row * size]); }
  let mean = sum / f32(size);
  var squares = vec4f();
  for (var row = 0u; row < size; row++) {
    let offset = unpack4x8unorm(source[top + row * size]) - mean;
    squares += offset * offset;
  }
  moments[2u * column] = mean;
  moments[2u * column + 1u] = squares / f32(size);
}
