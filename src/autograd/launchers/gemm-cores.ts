import gemmKernel from "#kernels/gemm/gemm.wgsl";
import matrixCore from "#kernels/include/gemm_matrix.wgsl";
import portableCore from "#kernels/include/gemm_portable.wgsl";
import wideCore from "#kernels/include/gemm_wide.wgsl";
import type { AdapterFacts, Fragment } from "../../gpu/adapter.js";
import type { Device } from "../../gpu/device.js";
import type { Variant } from "../../gpu/kernel.js";
import { roundUp } from "../../gpu/memory.js";
import { fragmentFor, type Tiles } from "../../gpu/tuning.js";
import type { Tensor } from "../tensor.js";

/** A cached tuning holds only as long as these stay the same. */
export const GEMM_SOURCES: string[] = [gemmKernel.source, portableCore, matrixCore, wideCore];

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

export function gemmCore(device: Device, tiles: Tiles, size: GemmSize, operands: Tensor[]): GemmCore {
  if (device.tuning.core === "wide") return wide(tiles.wide, device.tuning.busyGroups, size);
  const fragment = fragmentOver(device, operands);
  return fragment ? matrix(tiles.matrix, fragment, device.adapter) : portable(tiles.portable);
}

/** The fragment to multiply these operands on, if any. What a model keeps in f32 is never narrowed. */
export function fragmentOver({ adapter, tuning }: Device, operands: Tensor[]): Fragment | undefined {
  if (tuning.core !== "matrix") return undefined;
  return fragmentFor(adapter, operands.some(({ dtype }) => dtype === "f16") ? "mixed" : "f32");
}

/**
 * What fragments.wgsl needs, and the threads to allow for each subgroup. Tensor cores want the narrowest
 * subgroups, so a kernel asks for those where it can.
 */
export function fragmentVariant(
  { operand, M, N, K }: Fragment,
  { subgroupSize: widest, fixedSubgroupSize }: AdapterFacts,
): Omit<Variant, "include"> & { width: number } {
  return {
    width: fixedSubgroupSize ?? widest!,
    subgroupSize: fixedSubgroupSize,
    constants: {
      Operand: operand,
      FRAGMENT_M: M,
      FRAGMENT_N: N,
      FRAGMENT_K: K,
      NARROWEST_SUBGROUP: fixedSubgroupSize ?? 1,
    },
  };
}

/** A core on gemm_staging.wgsl. */
function staged(core: string, workgroup: number, tile: GemmSize, constants: Variant["constants"]): GemmCore {
  const fetches = (quads: number): number => Math.ceil((quads * tile.depth) / 4 / workgroup);
  const stages = {
    TILE_DEPTH: tile.depth,
    FETCHES_A: fetches(tile.rows / 4),
    FETCHES_B: fetches(tile.quads),
  };
  return { include: [core], workgroup, tile, spills: false, constants: { ...constants, ...stages } };
}

function portable({ threads, blocks, depth }: Tiles["portable"]): GemmCore {
  const tile = { rows: 4 * threads[0] * blocks[0], quads: threads[1] * blocks[1], depth };
  return staged(portableCore, threads[0] * threads[1], tile, {
    THREADS_DOWN: threads[0],
    THREADS_ACROSS: threads[1],
    BLOCKS_DOWN: blocks[0],
    BLOCKS_ACROSS: blocks[1],
  });
}

function matrix(
  { subgroups, fragments, depth }: Tiles["matrix"],
  fragment: Fragment,
  adapter: AdapterFacts,
): GemmCore {
  const { width, subgroupSize, constants } = fragmentVariant(fragment, adapter);
  const rows = subgroups[0] * fragments[0] * fragment.M;
  const quads = (subgroups[1] * fragments[1] * fragment.N) / 4;
  const core = staged(
    matrixCore,
    subgroups[0] * subgroups[1] * width,
    { rows, quads, depth },
    {
      ...constants,
      SUBGROUPS_DOWN: subgroups[0],
      SUBGROUPS_ACROSS: subgroups[1],
      FRAGMENTS_DOWN: fragments[0],
      FRAGMENTS_ACROSS: fragments[1],
      OUTPUTS: Math.ceil((fragments[1] * fragment.M * fragment.N) / 4 / width),
    },
  );
  return { ...core, subgroupSize };
}

export const WIDE_LANES: number = 8;
/** Fewer would not repay loading B. */
const FEWEST_WIDE_ROWS = 512;

/** Shrinks each side of the tile so that the tiles come out even: on a CPU, overhang is paid in full. */
function wide(most: Tiles["wide"], busyGroups: number, size: GemmSize): GemmCore {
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
  // With few rows to stream past it, loading B is much of the work. Unrolled, it is three times as slow to compile.
  const repaysUnrolling = tile.rows <= 256 && 8 * size.rows * size.quads * size.depth > 1e8;
  return {
    include: [wideCore],
    workgroup: WIDE_LANES,
    tile,
    spills: size.depth > depth,
    constants: { THREAD_QUADS: threadQuads, STEPS: depth / 4, STEPS_A_TURN: repaysUnrolling ? 4 : 1 },
  };
}
