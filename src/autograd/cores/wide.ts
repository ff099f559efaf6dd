// The core for software adapters, where a workgroup is one SIMD register and compiling is slow.
import kernel from "#kernels/gemm/gemm_wide.wgsl";
import soloTeam from "#kernels/include/team_solo.wgsl";
import type { Device } from "../../gpu/device.js";
import { roundUp } from "../../gpu/memory.js";
import type { KernelCore } from "./core.js";
import { portable } from "./portable.js";
import { wideAttention } from "./wide-attention.js";

/** In a register of 256 bits, which is what the tiles are given for. */
const LANES = 8;
/** Each tile loads its part of B once, so a tile with fewer rows would spend much of its time loading. */
const FEWEST_ROWS = 512;
/** A product with fewer multiplications is over too soon to repay compiling a narrower tile for it. */
const SMALL_PRODUCT = 4e6;
/** A panel's depth is skipped in stretches of this much. Each test costs about 30 multiply-adds. */
const STRETCH_DEPTH = 64;
/** A product up to this deep gets one stretch of its own depth, in steps of 32. Those compile quickly. */
const SHALLOW_DEPTH = 96;
/** The attention kernels are unrolled over the head, so a larger one would take minutes to compile. */
const LARGEST_HEAD = 64;

export const wide: KernelCore = {
  product({ rows, quads, depth, products = 1, paddedTapQuads = 0 }, { wide: most }, [{ device }]) {
    const lanes = lanesOf(device);
    const [lines, usualQuads] = [Math.ceil(quads / lanes), Math.ceil((most.quads * LANES) / lanes)];
    // A CPU pays in full for what hangs over the product's edges, so a narrow or shallow one gets a panel to fit.
    const isSmall = products * rows * 4 * quads * depth < SMALL_PRODUCT;
    const threadQuads = isSmall || lines > usualQuads + 1 ? usualQuads : lines;
    const isShallow = !isSmall && depth <= SHALLOW_DEPTH;
    const stretchDepth = isShallow ? roundUp(depth, 32) : STRETCH_DEPTH;
    // Whichever panel is chosen, each sum is added up in the same order, so no result depends on its batch's size.
    const stretches = isShallow ? 1 : Math.ceil(most.depth / stretchDepth);

    // With only a few tall tiles, some of the processor's cores would be left idle.
    const tilesAcross = products * Math.ceil(lines / threadQuads);
    const share = Math.ceil(rows / Math.ceil(device.tuning.busyGroups / tilesAcross));
    const tilesDown = Math.ceil(rows / Math.min(most.rows, Math.max(share, FEWEST_ROWS)));
    const tile = {
      rows: Math.ceil(rows / tilesDown),
      quads: lanes * threadQuads,
      depth: stretches * stretchDepth,
    };
    const constants = {
      THREAD_QUADS: threadQuads,
      STEPS: tile.depth / 4,
      STRETCHES: stretches,
      STRETCH_STEPS: stretchDepth / 4,
      TESTS_EACH_STEP: (4 * paddedTapQuads) % stretchDepth !== 0,
    };
    return {
      kernel,
      workgroup: lanes,
      tile,
      constants,
      keepsRunningSums: depth > tile.depth,
      readsOptions: true,
    };
  },
  // It reads A one value at a time, which down a column costs more than transposing A first.
  readsTransposed: false,
  sumsRows: false,

  attention: (qkv) =>
    qkv.columns > LARGEST_HEAD ? portable.attention(qkv) : wideAttention(qkv, lanesOf(qkv.device)),

  rowTeams: (_device, rows) => ({ include: [soloTeam], workgroup: 16, threads: rows }),
  summingWorkgroup: LANES,
  // Finding its sum in the table costs a thread as much as dozens of quads.
  gathering: { workgroup: LANES, turns: 128, loads: 2 },
  normGradient: { mostQuads: 12, fewestThreads: LANES },

  tilesToTry: [2, 3].flatMap((quads) =>
    [192, 128, 256].map((depth) => ({ wide: { rows: 1024, quads, depth } })),
  ),
  attentionTilesToTry: [],
  sources: [kernel.source],
};

/** Lavapipe has subgroups of 16 when it is told to use registers of 512 bits. */
function lanesOf({ adapter }: Device): number {
  return adapter.software && adapter.subgroupSize === 2 * LANES ? 2 * LANES : LANES;
}
