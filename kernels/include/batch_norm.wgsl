// What the batch norm kernels share. x is [rows, channels], and may be the first columns of wider rows.
//
// `statistics` is [2, channels]: the means, then the reciprocal deviations. Sums are laid out likewise.

struct Params {
  rows: u32,
  quads: u32,
  x_quads: u32,
  // The rows are cut into `parts` of `span` each.
  parts: u32,
  span: u32,
  // The rows of the whole batch, of which a dispatch may see only some.
  count: f32,
  epsilon: f32,
  momentum: f32,
}

var<uniform> params: Params;

// A thread's quad of channels, and its rows.
struct Share {
  quad: u32,
  part: u32,
  start: u32,
  end: u32,
}

fn share_of(group: u32, lane: u32) -> Share {
  let at = group * WORKGROUP + lane;
  let part = at / params.quads;
  return Share(at - part * params.quads, part, part * params.span, min((part + 1u) * params.span, params.rows));
}
