import type { Tensor } from "../tensor.js";

type Saved = Record<"qkv" | "output" | "logsumexp", Tensor>;

/** Launches one core's attention kernels, with their buffers by name. */
export interface AttentionCore {
  forward(tensors: Saved): void;
  backward(tensors: Saved & Record<"output_gradient" | "deltas" | "qkv_gradient", Tensor>): void;
}

/** For workgroups that each own some tokens of one head. `flops` is that of one product. */
export function attentionLaunch(
  { shape: [images, tokens, , heads, headSize] }: Tensor,
  ownRows: number,
): { groups: number; params: Record<string, number>; flops: number } {
  return {
    groups: images * heads * Math.ceil(tokens / ownRows),
    params: { tokens, heads, scale: headSize ** -0.5, chunk: tokens, chunk_start: 0 },
    flops: 2 * images * heads * tokens * tokens * headSize,
  };
}
