import backwardKeys from "#kernels/attention_backward_keys.wgsl";
import backwardQueries from "#kernels/attention_backward_queries.wgsl";
import forward from "#kernels/attention_forward.wgsl";
import wideBackwardKeys from "#kernels/attention_wide_backward_keys.wgsl";
import wideBackwardQueries from "#kernels/attention_wide_backward_queries.wgsl";
import wideForward from "#kernels/attention_wide_forward.wgsl";
import matrixCore from "#kernels/include/attention_matrix.wgsl";
import portableCore from "#kernels/include/attention_portable.wgsl";
import type { Fragment } from "../gpu/adapter.js";
import type { Kernel, Variant } from "../gpu/kernel.js";
import { fragmentConstants, fragmentOver, WIDE_LANES } from "./gemm-cores.js";
import type { Tensor } from "./tensor.js";

export interface AttentionCore extends Variant {
  kernels: Record<"forward" | "backwardQueries" | "backwardKeys", Kernel>;
  workgroup: number;
  /** The tokens that one workgroup owns. */
  ownRows: number;
}

/** For qkv [images, tokens, 3, heads, head size]. */
export function attentionCore(qkv: Tensor): AttentionCore {
  // A head over 64 takes minutes to compile unrolled, and in f32 fragments passes 32 KiB of workgroup memory.
  const narrow = qkv.columns <= 64;
  if (qkv.device.tuning.core === "wide" && narrow) return wide(qkv);
  const fragment = fragmentOver(qkv.device, [qkv]);
  return fragment && (fragment.operand === "f16" || narrow)
    ? matrix(qkv, fragment)
    : tiled(qkv, portableCore, 128, 8);
}

function tiled({ quads }: Tensor, core: string, workgroup: number, across: number): AttentionCore {
  return {
    kernels: { forward, backwardQueries, backwardKeys },
    include: [core],
    workgroup,
    ownRows: (4 * workgroup) / across,
    constants: { ACROSS: across, HEAD_QUADS: quads, SLICES: Math.ceil(quads / across) },
  };
}

function matrix(qkv: Tensor, fragment: Fragment): AttentionCore {
  const { tuning, adapter } = qkv.device;
  // A visit is as long as a stage of the matrix core's GEMM.
  const { depth } = tuning.tiles.matrix;
  const core = tiled(qkv, matrixCore, Math.max(4 * depth, adapter.subgroupSize!), depth / 4);
  const subgroups = Math.min(core.workgroup / adapter.subgroupSize!, core.ownRows / fragment.M);
  Object.assign(core.constants, fragmentConstants(fragment), {
    SUBGROUPS: subgroups,
    BANDS: core.ownRows / fragment.M / subgroups,
    DEPTHS: depth / fragment.K,
    WIDTHS: depth / fragment.N,
  });
  return core;
}

/** More rows a thread share each load more widely. Past 9 they only take longer to compile. */
const MOST_WIDE_ROWS = 9;

function wide({ shape: [, tokens], quads }: Tensor): AttentionCore {
  const lines = Math.ceil(tokens / WIDE_LANES);
  const rows = Math.ceil(lines / Math.ceil(lines / MOST_WIDE_ROWS));
  return {
    kernels: { forward: wideForward, backwardQueries: wideBackwardQueries, backwardKeys: wideBackwardKeys },
    include: [],
    workgroup: WIDE_LANES,
    ownRows: rows * WIDE_LANES,
    constants: { ROWS: rows, HEAD_QUADS: quads },
  };
}
