// A window of TAPS_DOWN × TAPS_ACROSS slides over each channel of x [images, height, width, channels], and
// each of its places is a pixel of y. Pairs are (column, row).

struct Params {
  // Threads, and how many pixels of a line or lines of the batch each takes.
  count: u32,
  span: u32,
  lines: u32,
  channels: u32,
  quads: u32,
  x_height: u32,
  x_width: u32,
  y_height: u32,
  y_width: u32,
  padding_y: u32,
  padding_x: u32,
}

var<uniform> params: Params;

const STRIDE = vec2u(STRIDE_X, STRIDE_Y);

fn x_size() -> vec2u { return vec2u(params.x_width, params.x_height); }

fn y_size() -> vec2u { return vec2u(params.y_width, params.y_height); }

fn tap_of(index: u32) -> vec2u { return vec2u(index % TAPS_ACROSS, index / TAPS_ACROSS); }

// The pixel of x under a window's tap. In the padding it is beyond x, if only by wrapping around.
fn under(window: vec2u, tap: u32) -> vec2u {
  return window * STRIDE + tap_of(tap) - vec2u(params.padding_x, params.padding_y);
}

// The window that has this tap over a pixel of x. If there is none, it is beyond y.
fn over(pixel: vec2u, tap: u32) -> vec2u {
  let corner = pixel + vec2u(params.padding_x, params.padding_y) - tap_of(tap);
  return select(y_size(), corner / STRIDE, corner % STRIDE == vec2u());
}

fn index_of(image: u32, pixel: vec2u, quad: u32, size: vec2u) -> u32 {
  return ((image * size.y + pixel.y) * size.x + pixel.x) * params.quads + quad;
}

// A thread's quad of channels, in a run of pixels along one line.
struct Share {
  image: u32,
  row: u32,
  start: u32,
  end: u32,
  quad: u32,
}

fn share_of(at: u32, size: vec2u) -> Share {
  let runs = (size.x + params.span - 1u) / params.span;
  let line = at / params.quads / runs;
  let start = at / params.quads % runs * params.span;
  return Share(line / size.y, line % size.y, start, min(start + params.span, size.x), at % params.quads);
}
