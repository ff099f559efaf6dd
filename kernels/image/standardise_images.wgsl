// Brings each channel of each image to one mean and deviation, clips it and normalises it.
// A thread owns a column, and pools the moments of all its image's columns for itself.

struct Params {
  columns: u32,
  size: u32,
  wanted_mean: f32,
  wanted_std: f32,
  least_std: f32,
  mean_red: f32,
  mean_green: f32,
  mean_blue: f32,
  std_red: f32,
  std_green: f32,
  std_blue: f32,
}

var<uniform> params: Params;
// RGBA bytes.
var<storage, read> source: array<u32>;
// From column_moments.
var<storage, read> moments: array<vec4f>;

#include "feed_output.wgsl"

fn run(group: u32, lane: u32) {
  let column = group * WORKGROUP + lane;
  if column >= params.columns { return; }
  let size = params.size;
  let first = column / size * size;

  var sum = vec3f();
  for (var other = first; other < first + size; other++) { sum += moments[2u * other].rgb; }
  let mean = sum / f32(size);
  var squares = vec3f();
  for (var other = first; other < first + size; other++) {
    let offset = moments[2u * other].rgb - mean;
    squares += moments[2u * other + 1u].rgb + offset * offset;
  }
  let gain = params.wanted_std / max(sqrt(squares / f32(size)), vec3f(params.least_std));

  for (var row = 0u; row < size; row++) {
    let at = (first + row) * size + column % size;
    emit(at, params.wanted_mean + gain * (unpack4x8unorm(source[at]).rgb - mean));
  }
}
