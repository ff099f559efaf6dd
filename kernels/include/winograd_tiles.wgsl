// How Winograd's kernels cut images into blocks of 4 × 4 pixels. A block's tile is one pixel larger all round.

#include "winograd.wgsl"

// A workgroup has some channels of one tile, so its threads share the work of finding that tile's pixels.
fn share_of(group: u32, lane: u32) -> Share {
  let across = (params.channels + WORKGROUP - 1u) / WORKGROUP;
  var place = vec2u(group / across, group % across);
  // Workgroups follow each other along the planes' rows, whichever way those lie, to use whole cache lines.
  if params.row_step == 1u { place = vec2u(group % params.rows, group / params.rows); }
  let channel = place.y * WORKGROUP + lane;
  return Share(place.x, channel, channel < params.channels);
}

// Pairs are (across, down).
fn image_size() -> vec2u { return vec2u(params.width, params.height); }

fn blocks_in_image() -> vec2u { return (image_size() + 3u) / 4u; }

struct Block {
  image: u32,
  place: vec2u,
  channel: u32,
}

fn block_of(own: Share) -> Block {
  let blocks = blocks_in_image();
  let line = own.row / blocks.x;
  return Block(line / blocks.y, vec2u(own.row - line * blocks.x, line % blocks.y), own.channel);
}

// Outside the images its index is in the first pixel, so that it can be loaded with no branch.
struct Pixel {
  index: u32,
  inside: bool,
}

// The pixel at an offset from the block's corner. One above or left of the image wraps round to far beyond it.
fn pixel_at(block: Block, offset: vec2u) -> Pixel {
  let at = 4u * block.place + offset;
  let inside = all(at < image_size()) & (block.image < params.count);
  let pixel = (block.image * params.height + at.y) * params.width + at.x;
  return Pixel(select(0u, pixel, inside) * params.channels + block.channel, inside);
}
