// Canny's second half: joins each candidate to those it touches. A thread owns a pixel, and looks at the
// four of its eight neighbours that come before it.

struct Params {
  count: u32,
  size: u32,
}

var<uniform> params: Params;

#include "augmentations.wgsl"
#include "canny_forest.wgsl"

fn join(first: u32, second: u32) {
  var roots = vec2u(first, second);
  loop {
    roots = vec2u(root_of(roots.x), root_of(roots.y));
    if roots.x == roots.y { return; }
    // This fails if another thread has just given the later root a parent.
    let later = max(roots.x, roots.y);
    if atomicCompareExchangeWeak(&parents[later - 1u], later, min(roots.x, roots.y)).exchanged { return; }
  }
}

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  let pixel = pixel_at(at);
  if at >= params.count || kind_of(pixel.image) != CANNY || !is_candidate(pixel) { return; }
  for (var i = 0; i < 4; i++) {
    let neighbour = moved(pixel, vec2i(i % 3, i / 3) - 1);
    if is_candidate(neighbour) { join(node_of(pixel), node_of(neighbour)); }
  }
}
