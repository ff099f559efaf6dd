// How Winograd's kernels share out the filters.

#include "winograd.wgsl"

// The weight runs along the channels and U along the outputs. So a workgroup takes a few of each, and uses whole
// cache lines of both.
const OUTPUTS_AT_ONCE = 8u;
const CHANNELS_AT_ONCE = WORKGROUP / OUTPUTS_AT_ONCE;

fn share_of(group: u32, lane: u32) -> Share {
  let across = (params.rows + OUTPUTS_AT_ONCE - 1u) / OUTPUTS_AT_ONCE;
  let output = group % across * OUTPUTS_AT_ONCE + lane % OUTPUTS_AT_ONCE;
  let channel = group / across * CHANNELS_AT_ONCE + lane / OUTPUTS_AT_ONCE;
  return Share(output, channel, (output < params.rows) & (channel < params.channels));
}

fn in_weight(own: Share, y: u32, x: u32) -> u32 { return (9u * own.row + 3u * y + x) * params.channels + own.channel; }

// Interpolation divides the product at each point by that point's distances to the other finite ones. It is
// done to the filters, which are the fewest.
const AT_ZERO = 1 / (P * P * Q * Q);
const AT_P = 1 / (2 * P * P * (P * P - Q * Q));
const AT_Q = 1 / (2 * Q * Q * (Q * Q - P * P));
