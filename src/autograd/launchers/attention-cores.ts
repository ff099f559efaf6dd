import backwardKeys from "#kernels/attention/attention_backward_keys.wgsl";
import backwardQueries from "#kernels/attention/attention_backward_queries.wgsl";
import forward from "#kernels/attention/attention_forward.wgsl";
import matrixCore from "#kernels/include/attention_matrix.wgsl";
import portableCore from "#kernels/include/attention_portable.wgsl";
import type { Fragment } from "../../gpu/adapter.js";
import type { Variant } from "../../gpu/kernel.js";
import { attentionLaunch, type AttentionCore } from "./attention-launch.js";
import { wideAttention } from "./attention-wide.js";
import { fragmentConstants, fragmentOver } from "./gemm-cores.js";
import type { Tensor } from "../tensor.js";

interface Tiling extends Variant {
  workgroup: number;
  /** The tokens that one workgroup owns. */
  ownRows: number;
}

/** For qkv [images, tokens, 3, heads, head size]. */
export function attentionCore(qkv: Tensor): AttentionCore {
  // A head over 64 takes minutes to compile unrolled, and in f32 fragments passes 32 KiB of workgroup memory.
  const narrow = qkv.columns <= 64;
  if (qkv.device.tuning.core === "wide" && narrow) return wideAttention(qkv);
  const fragment = fragmentOver(qkv.device, [qkv]);
  const { ownRows, ...tiling } =
    fragment && (fragment.operand === "f16" || narrow)
      ? matrix(qkv, fragment)
      : tiled(qkv, portableCore, 128, 8);
  const { flops, ...grid } = attentionLaunch(qkv, ownRows);
  const launch = { ...tiling, ...grid };
  return {
    forward(bind) {
      qkv.device.launch(forward, { ...launch, label: "attention", flops: 2 * flops, bind });
    },
    backward(bind) {
      qkv.device.launch(backwardQueries, {
        ...launch,
        label: "attention backward, queries",
        flops: 3 * flops,
        bind,
      });
      qkv.device.launch(backwardKeys, {
        ...launch,
        label: "attention backward, keys",
        flops: 4 * flops,
        bind,
      });
    },
  };
}

function tiled({ quads }: Tensor, core: string, workgroup: number, across: number): Tiling {
  return {
    include: [core],
    workgroup,
    ownRows: (4 * workgroup) / across,
    constants: { ACROSS: across, HEAD_QUADS: quads, SLICES: Math.ceil(quads / across) },
  };
}

function matrix(qkv: Tensor, fragment: Fragment): Tiling {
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
