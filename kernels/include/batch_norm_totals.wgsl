// Adds up what batch_norm_sums.wgsl left. A team owns a quad of channels.

#include "batch_norm.wgsl"

var<storage, read> partials: array<vec4f>;

fn totals(quad: u32, lane: u32) -> mat2x4f {
  var sums = mat2x4f();
  for (var part = lane % TEAM; part < params.parts; part += TEAM) {
    let at = 2u * part * params.quads + quad;
    sums += mat2x4f(partials[at], partials[at + params.quads]);
  }
  return mat2x4f(team_sum(sums[0], lane), team_sum(sums[1], lane));
}
