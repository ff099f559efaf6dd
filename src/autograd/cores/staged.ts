// What the two cores for GPUs share. Both multiply from tiles that they stage in workgroup memory.
import backwardKeys from "#kernels/attention/attention_backward_keys.wgsl";
import backwardQueries from "#kernels/attention/attention_backward_queries.wgsl";
import forward from "#kernels/attention/attention_forward.wgsl";
import type { Variant } from "../../gpu/kernel.js";
import { DEFAULT_ATTENTION, type AttentionTile } from "../../gpu/tuning.js";
import type { Tensor } from "../tensor.js";
import { attentionLaunch, type AttentionKernels, type GemmSize } from "./core.js";

export const STAGED_ATTENTION_SOURCES: string[] = [forward, backwardQueries, backwardKeys].map(
  ({ source }) => source,
);

/** The constants of gemm_staging.wgsl. */
export function stagingConstants(tile: GemmSize, workgroup: number): Variant["constants"] {
  const fetches = (quads: number): number => Math.ceil((quads * tile.depth) / 4 / workgroup);
  return { TILE_DEPTH: tile.depth, FETCHES_A: fetches(tile.rows / 4), FETCHES_B: fetches(tile.quads) };
}

export interface AttentionTiling extends Variant {
  workgroup: number;
}

/**
 * A software adapter's tiles are small, so each thread has much of a head. For a large head that unrolls into more
 * code than LLVM compiles in minutes, so it takes a GPU's tile.
 */
export function attentionTileOf({ columns, device: { adapter, tuning } }: Tensor): AttentionTile {
  return adapter.software && columns > 64 ? DEFAULT_ATTENTION : tuning.attention;
}

/** The workgroup and the constants of attention.wgsl, with `products` as the WGSL that multiplies. */
export function attentionTiling(qkv: Tensor, products: string): AttentionTiling {
  const [{ own, other }, { quads }] = [attentionTileOf(qkv), qkv];
  const [across, workgroup] = [other / 4, (own * other) / 16];
  const slices = Math.ceil(quads / across);
  return {
    include: [products],
    workgroup,
    constants: {
      ACROSS: across,
      HEAD_QUADS: quads,
      SLICES: slices,
      FETCHES: Math.ceil((across * slices * across) / workgroup),
    },
  };
}

export function stagedAttention(qkv: Tensor, tiling: AttentionTiling): AttentionKernels {
  const { device } = qkv;
  const { flops, ...grid } = attentionLaunch(qkv, attentionTileOf(qkv).own);
  const launch = { ...tiling, ...grid };
  return {
    forward(bind) {
      device.launch(forward, { ...launch, label: "attention", flops: 2 * flops, bind });
    },
    backward(bind) {
      const label = "attention backward";
      device.launch(backwardQueries, { ...launch, label: `${label}, queries`, flops: 3 * flops, bind });
      device.launch(backwardKeys, { ...launch, label: `${label}, keys`, flops: 4 * flops, bind });
    },
  };
}
