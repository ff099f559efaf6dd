// CLAHE's first half, as OpenCV's: a tile's histogram of luma, clipped and summed into a table from old
// levels to new. `tables` is [images, TILES, TILES, LEVELS]. A workgroup owns a tile.

struct Params {
  size: u32,
  // A tile's side.
  tile: u32,
  // 255 over a tile's area.
  scale: f32,
}

var<uniform> params: Params;
var<storage, read_write> tables: array<f32>;

#include "augmentations_source.wgsl"

var<workgroup> histogram: array<atomic<u32>, LEVELS>;

// The last tiles may overhang the image, which is then mirrored about its last pixel.
fn mirrored(place: vec2u) -> vec2i {
  let period = max(2u * params.size - 2u, 1u);
  return vec2i(min(place % period, period - place % period));
}

fn write_table(start: u32, limit: u32) {
  var excess = 0u;
  for (var level = 0u; level < LEVELS; level++) {
    excess += max(atomicLoad(&histogram[level]), limit) - limit;
  }
  // Every level gets an equal share of the excess, and what remains goes to evenly spaced levels.
  let remainder = excess % LEVELS;
  let spacing = LEVELS / max(remainder, 1u);
  var sum = 0u;
  for (var level = 0u; level < LEVELS; level++) {
    let extra = u32(level % spacing == 0u && level / spacing < remainder);
    sum += min(atomicLoad(&histogram[level]), limit) + excess / LEVELS + extra;
    tables[start + level] = round(f32(sum) * params.scale);
  }
}

fn run(group: u32, lane: u32) {
  let image = group / (TILES * TILES);
  if kind_of(image) != CLAHE { return; }
  for (var level = lane; level < LEVELS; level += WORKGROUP) { atomicStore(&histogram[level], 0u); }
  workgroupBarrier();

  let corner = vec2u(group, group / TILES) % TILES * params.tile;
  for (var at = lane; at < params.tile * params.tile; at += WORKGROUP) {
    let place = mirrored(corner + vec2u(at % params.tile, at / params.tile));
    atomicAdd(&histogram[luma_at(Pixel(image, place))], 1u);
  }
  workgroupBarrier();

  if lane == 0u { write_table(group * LEVELS, u32(settings_of(image).x)); }
}
