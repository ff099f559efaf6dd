// What the kernels of Winograd's F(4 × 4, 3 × 3) share (Lavin and Gray, 2016).
//
// A 4 × 4 block of a convolution's output reads a 6 × 6 tile d of the input, with a filter g. That takes 144
// multiplies for each pair of channels. It takes 36 as
//
//   y = Aᵀ [(G g Gᵀ) ∘ (Bᵀ d B)] A
//
// which evaluates both as polynomials at six points, multiplies them there, and interpolates. The sum over the
// input's channels comes before the last step, so the middle is 36 matrix products, one for each pair of points:
//
//   x [images, height, width, channels] ── Bᵀ d B ──▶ V [36, tiles, channels] ─┐
//                                                                             ├─ M = V × U ── Aᵀ m A ──▶ y
//   weight [outputs, 3, 3, channels] ───── G g Gᵀ ──▶ U [36, channels, outputs] ┘
//
// All steps are linear, so the backward pass takes the same ones, transposed and in reverse. Each of the six
// kernels defines transform(), its step along one axis. A thread owns one channel of one tile or filter.
//
// The host prepends SIDE, the longest line that the kernel's transform() takes or gives.

// The points are 0, ±P, ±Q and infinity. The usual 1 and 2 would give about three times the rounding error.
const P = 0.625;
const Q = 1.5;

struct Params {
  // Threads along the tiles or the outputs, and along the channels. Both count the padding to whole quads.
  rows: u32,
  channels: u32,
  // How far apart, in values, the 36 planes lie, and the rows and channels within a plane.
  plane_step: u32,
  row_step: u32,
  channel_step: u32,
  // The images, or the filters, that exist.
  count: u32,
  height: u32,
  width: u32,
}

var<uniform> params: Params;

alias Line = array<f32, SIDE>;
alias Square = array<Line, SIDE>;

// Applies transform() along each row, and then down each column.
fn transform_both_ways(square: Square) -> Square {
  var turned: Square;
  for (var y = 0u; y < SIDE; y++) { // unroll
    let line = transform(square[y]);
    for (var x = 0u; x < SIDE; x++) { // unroll
      turned[x][y] = line[x];
    }
  }
  var result: Square;
  for (var x = 0u; x < SIDE; x++) { // unroll
    let line = transform(turned[x]);
    for (var y = 0u; y < SIDE; y++) { // unroll
      result[y][x] = line[y];
    }
  }
  return result;
}

// What a thread owns. `row` counts the tiles of all images, or the outputs.
struct Share {
  row: u32,
  channel: u32,
  exists: bool,
}

fn in_plane(own: Share, y: u32, x: u32) -> u32 {
  return (6u * y + x) * params.plane_step + own.row * params.row_step + own.channel * params.channel_step;
}
