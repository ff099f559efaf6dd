import backwardKeys from "#kernels/attention/attention_backward_keys.wgsl";
import backwardQueries from "#kernels/attention/attention_backward_queries.wgsl";
import forward from "#kernels/attention/attention_forward.wgsl";
import matrixCore from "#kernels/include/attention_matrix.wgsl";
import portableCore from "#kernels/include/attention_portable.wgsl";
import type { Fragment } from "../../gpu/adapter.js";
import type { Variant } from "../../gpu/kernel.js";
import { attentionLaunch, type AttentionCore } from "./attention-launch.js";
import { wideAttention } from "./attention-wide.js";
import { fragmentOver, fragmentVariant } from "./gemm-cores.js";
import type { Tensor } from "../tensor.js";

/** A cached tuning holds only as long as these stay the same. */
export const ATTENTION_SOURCES: string[] = [
  forward.source,
  backwardQueries.source,
  backwardKeys.source,
  portableCore,
  matrixCore,
];

interface Tiling extends Variant {
  workgroup: number;
}

/** For qkv [images, tokens, 3, heads, head size]. */
export function attentionCore(qkv: Tensor): AttentionCore {
  // A head over 64 takes minutes to compile unrolled, and in f32 fragments passes 32 KiB of workgroup memory.
  const narrow = qkv.columns <= 64;
  if (qkv.device.tuning.core === "wide" && narrow) return wideAttention(qkv);
  const fragment = fragmentOver(qkv.device, [qkv]);
  const tiling =
    fragment && (fragment.operand === "f16" || narrow) ? matrix(qkv, fragment) : tiled(qkv, portableCore);
  const { flops, ...grid } = attentionLaunch(qkv, qkv.device.tuning.attention.own);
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

function tiled({ quads, device }: Tensor, core: string): Tiling {
  const { own, other } = device.tuning.attention;
  const [across, workgroup] = [other / 4, (own * other) / 16];
  const slices = Math.ceil(quads / across);
  return {
    include: [core],
    workgroup,
    constants: {
      ACROSS: across,
      HEAD_QUADS: quads,
      SLICES: slices,
      FETCHES: Math.ceil((across * slices * across) / workgroup),
    },
  };
}

function matrix(qkv: Tensor, fragment: Fragment): Tiling {
  const { tuning, adapter } = qkv.device;
  const { own, other } = tuning.attention;
  const { width, subgroupSize, constants } = fragmentVariant(fragment, adapter);
  const core = tiled(qkv, matrixCore);
  const subgroups = Math.min(Math.ceil(core.workgroup / width), own / fragment.M);
  Object.assign(core.constants, constants, {
    SUBGROUPS: subgroups,
    BANDS: own / fragment.M / subgroups,
    DEPTHS: other / fragment.K,
    WIDTHS: other / fragment.N,
  });
  return { ...core, subgroupSize };
}
