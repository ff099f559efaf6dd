import matrixCore from "#kernels/include/gemm_matrix.wgsl";
import portableCore from "#kernels/include/gemm_portable.wgsl";
import wideCore from "#kernels/include/gemm_wide.wgsl";
import type { Fragment } from "../../gpu/adapter.js";
import type { Device } from "../../gpu/device.js";
import type { Variant } from "../../gpu/kernel.js";
import { roundUp } from "../../gpu/memory.js";
import { fragmentFor, type Tiles, type Tuning } from "../../gpu/tuning.js";
import type { Tensor } from "../tensor.js";

/** The output's rows, its quads in a row, and the length of each sum. */
export interface GemmSize {
  rows: number;
  quads: number;
  depth: number;
}

/** A multiply core, set up for one product. */
export interface GemmCore extends Variant {
  workgroup: number;
  /** What one workgroup takes at a time. */
  tile: GemmSize;
  /** Whether it keeps its sums in memory between passes over the depth. */
  spills: boolean;
}

export function gemmCore(device: Device, size: GemmSize, operands: Tensor[]): GemmCore {
  const { core, tiles } = device.tuning;
  if (core === "wide") return wide(device.tuning, size);
  const fragment = fragmentOver(device, operands);
  return fragment ? matrix(tiles.matrix, fragment, device.adapter.subgroupSize!) : portable(tiles.portable);
}

/** The fragment to multiply these operands on, if any. What a model keeps in f32 is never narrowed. */
export function fragmentOver({ adapter, tuning }: Device, operands: Tensor[]): Fragment | undefined {
  if (tuning.core !== "matrix") return undefined;
  return fragmentFor(adapter, operands.some(({ dtype }) => dtype === "f16") ? "mixed" : "f32");
}

export function fragmentConstants({ operand, M, N, K }: Fragment): Variant["constants"] {
  return { Operand: operand, FRAGMENT_M: M, FRAGMENT_N: N, FRAGMENT_K: K };
}

function portable({ threads, blocks, depth }: Tiles["portable"]): GemmCore {
  const workgroup = threads[0] * threads[1];
  const [down, across] = [threads[0] * blocks[0], threads[1] * blocks[1]];
  return {
    include: [portableCore],
    workgroup,
    tile: { rows: 4 * down, quads: across, depth },
    spills: false,
    constants: {
      THREADS_DOWN: threads[0],
      THREADS_ACROSS: threads[1],
      BLOCKS_DOWN: blocks[0],
      BLOCKS_ACROSS: blocks[1],
      TILE_DEPTH: depth,
      FETCHES_A: Math.ceil((down * depth) / 4 / workgroup),
      FETCHES_B: Math.ceil((across * depth) / 4 / workgroup),
    },
  };
}

function matrix(
  { subgroups, fragments, depth }: Tiles["matrix"],
  fragment: Fragment,
  subgroupSize: number,
): GemmCore {
  const workgroup = subgroups[0] * subgroups[1] * subgroupSize;
  const rows = subgroups[0] * fragments[0] * fragment.M;
  const quads = (subgroups[1] * fragments[1] * fragment.N) / 4;
  return {
    include: [matrixCore],
    workgroup,
    tile: { rows, quads, depth },
    spills: false,
    constants: {
      ...fragmentConstants(fragment),
      SUBGROUPS_DOWN: subgroups[0],
      SUBGROUPS_ACROSS: subgroups[1],
      FRAGMENTS_DOWN: fragments[0],
      FRAGMENTS_ACROSS: fragments[1],
      TILE_DEPTH: depth,
      FETCHES_A: Math.ceil((rows * depth) / 4 / workgroup),
      FETCHES_B: Math.ceil((quads * depth) / workgroup),
    },
  };
}

export const WIDE_LANES: number = 8;
/** Fewer would not repay loading B. */
const FEWEST_WIDE_ROWS = 512;

/** Shrinks each side of the tile so that the tiles come out even: on a CPU, overhang is paid in full. */
function wide({ tiles: { wide: most }, busyGroups }: Tuning, size: GemmSize): GemmCore {
  const even = (length: number, limit: number): number => Math.ceil(length / Math.ceil(length / limit));
  const threadQuads = even(Math.ceil(size.quads / WIDE_LANES), most.quads);
  // In steps of 16, because each distinct depth is a pipeline to compile.
  const depth = roundUp(even(size.depth, most.depth), 16);
  const quads = WIDE_LANES * threadQuads;
  // With a few tall tiles, a core would be left idle.
  const share = Math.ceil(size.rows / Math.ceil(busyGroups / Math.ceil(size.quads / quads)));
  const tile = {
    rows: even(size.rows, Math.min(most.rows, Math.max(share, FEWEST_WIDE_ROWS))),
    quads,
    depth,
  };
  return {
    include: [wideCore],
    workgroup: WIDE_LANES,
    tile,
    spills: size.depth > depth,
    constants: { THREAD_QUADS: threadQuads, STEPS: depth / 4 },
  };
}
