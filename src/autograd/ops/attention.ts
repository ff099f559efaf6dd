import backwardKeys from "#kernels/attention_backward_keys.wgsl";
import backwardQueries from "#kernels/attention_backward_queries.wgsl";
import forward from "#kernels/attention_forward.wgsl";
import matrixCore from "#kernels/include/attention_matrix.wgsl";
import portableCore from "#kernels/include/attention_portable.wgsl";
import wideCore from "#kernels/include/attention_wide.wgsl";
import type { Variant } from "../../gpu/kernel.js";
import { fragmentConstants, fragmentOver } from "../gemm-cores.js";
import { expectAxes } from "../shapes.js";
import { differentiate } from "../tape.js";
import { formatShape, type Tensor } from "../tensor.js";
import { reshape } from "./reshape.js";

export const LARGEST_HEAD: number = 128;

/** Multi-head self-attention on a packed projection: [images, tokens, 3 × width] to [images, tokens, width]. */
export function attention(qkv: Tensor, heads: number): Tensor {
  expectAxes("attention", "qkv", qkv, ["images", "tokens", "3 × width"]);
  const [images, tokens, packed] = qkv.shape;
  const headSize = packed / 3 / heads;
  if (!Number.isInteger(headSize) || headSize > LARGEST_HEAD) {
    const shape = formatShape(qkv.shape);
    throw new Error(`attention: ${shape} is not 3 × ${heads} heads of a size up to ${LARGEST_HEAD}.`);
  }
  const output = attendByHead(reshape(qkv, [images, tokens, 3, heads, headSize]));
  return reshape(output, [images, tokens, heads * headSize]);
}

function attendByHead(qkv: Tensor): Tensor {
  const { device } = qkv;
  const [images, tokens, , heads, headSize] = qkv.shape;
  const { ownRows, ...core } = attentionCore(qkv);
  const launch = {
    ...core,
    groups: images * heads * Math.ceil(tokens / ownRows),
    params: { tokens, heads, scale: headSize ** -0.5 },
  };
  const product = 2 * images * heads * tokens * tokens * headSize;

  const output = qkv.like({ shape: [images, tokens, heads, headSize] });
  const logsumexp = qkv.like({ shape: [images, heads, tokens], dtype: "f32" });
  device.launch(forward, { ...launch, flops: 2 * product, bind: { qkv, output, logsumexp } });

  return differentiate(output, [qkv], (dy, gradients) => {
    const bind = {
      qkv,
      output,
      logsumexp,
      output_gradient: dy,
      deltas: logsumexp.like(),
      qkv_gradient: qkv.like(),
    };
    device.launch(backwardQueries, { ...launch, flops: 3 * product, bind });
    device.launch(backwardKeys, { ...launch, flops: 4 * product, bind });
    gradients.add(qkv, bind.qkv_gradient);
  });
}

interface AttentionCore extends Variant {
  workgroup: number;
  ownRows: number;
}

function attentionCore(qkv: Tensor): AttentionCore {
  const layout = (core: string, workgroup: number, across: number): AttentionCore => ({
    include: [core],
    workgroup,
    ownRows: (4 * workgroup) / across,
    constants: { ACROSS: across, HEAD_QUADS: qkv.quads, SLICES: Math.ceil(qkv.quads / across) },
  });
  const { tuning, adapter } = qkv.device;
  // A head over 64 takes a minute to compile unrolled, and in f32 fragments passes 32 KiB of workgroup memory.
  const narrow = qkv.columns <= 64;
  if (tuning.core === "wide" && narrow) return layout(wideCore, 8, 1);
  const fragment = fragmentOver(qkv.device, [qkv]);
  if (!fragment || (fragment.operand === "f32" && !narrow)) return layout(portableCore, 128, 8);

  // A visit is as long as a stage of the matrix core's GEMM.
  const across = tuning.tiles.matrix.depth / 4;
  const core = layout(matrixCore, Math.max(16 * across, adapter.subgroupSize!), across);
  const subgroups = Math.min(core.workgroup / adapter.subgroupSize!, core.ownRows / fragment.M);
  Object.assign(core.constants, fragmentConstants(fragment), {
    SUBGROUPS: subgroups,
    BANDS: core.ownRows / fragment.M / subgroups,
    DEPTHS: (4 * across) / fragment.K,
    WIDTHS: (4 * across) / fragment.N,
  });
  return core;
}
