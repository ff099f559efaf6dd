// The core for tensor cores. What their fragments cannot hold goes to the portable core.
import kernel from "#kernels/gemm/gemm_matrix.wgsl";
import attentionProducts from "#kernels/include/attention_matrix.wgsl";
import type { Variant } from "../../gpu/kernel.js";
import { fragmentFor } from "../../gpu/tuning.js";
import type { Fragment } from "../../gpu/adapter.js";
import type { Tensor } from "../tensor.js";
import { pairs, type KernelCore } from "./core.js";
import { portable } from "./portable.js";
import { attentionTileOf, attentionTiling, stagedAttention, stagingConstants } from "./staged.js";

/** A larger head in f32 fragments would need more than 32 KiB of workgroup memory. */
const LARGEST_F32_HEAD = 64;

export const matrix: KernelCore = {
  ...portable,

  product(size, tiles, operands) {
    const fragment = fragmentOver(operands);
    if (!fragment) return portable.product(size, tiles, operands);
    const { subgroups, fragments, depth } = tiles.matrix;
    const { M, N, width, subgroupSize } = fragment;
    const tile = {
      rows: subgroups[0] * fragments[0] * M,
      quads: (subgroups[1] * fragments[1] * N) / 4,
      depth,
    };
    const workgroup = subgroups[0] * subgroups[1] * width;
    const constants = {
      ...fragment.constants,
      SUBGROUPS_DOWN: subgroups[0],
      SUBGROUPS_ACROSS: subgroups[1],
      FRAGMENTS_DOWN: fragments[0],
      FRAGMENTS_ACROSS: fragments[1],
      OUTPUTS: Math.ceil((fragments[1] * M * N) / 4 / width),
      ...stagingConstants(tile, workgroup),
    };
    return { kernel, workgroup, tile, constants, subgroupSize };
  },

  attention(qkv) {
    const fragment = fragmentOver([qkv]);
    if (!fragment || (fragment.operand === "f32" && qkv.columns > LARGEST_F32_HEAD))
      return portable.attention(qkv);
    const { own, other } = attentionTileOf(qkv);
    const { M, N, K, width, subgroupSize } = fragment;
    const tiling = attentionTiling(qkv, attentionProducts);
    const subgroups = Math.min(Math.ceil(tiling.workgroup / width), own / M);
    const constants = {
      ...tiling.constants,
      ...fragment.constants,
      SUBGROUPS: subgroups,
      BANDS: own / M / subgroups,
      DEPTHS: other / K,
      WIDTHS: other / N,
    };
    return stagedAttention(qkv, { ...tiling, constants, subgroupSize });
  },

  tilesToTry: [32, 64, 16].flatMap((depth) =>
    pairs([4, 2], [4, 4], [2, 2]).flatMap((fragments) =>
      pairs([2, 4], [2, 2], [4, 2]).map((subgroups) => ({ matrix: { subgroups, fragments, depth } })),
    ),
  ),
  sources: [kernel.source, attentionProducts],
};

/** With the constants of fragments.wgsl, and `width`, the threads to allow for each subgroup. */
type ChosenFragment = Fragment & Pick<Variant, "constants" | "subgroupSize"> & { width: number };

/** The fragment to multiply these operands on, if any. What a model keeps in f32 is never narrowed. */
function fragmentOver(operands: Tensor[]): ChosenFragment | undefined {
  const { adapter } = operands[0].device;
  const fragment = fragmentFor(adapter, operands.some(({ dtype }) => dtype === "f16") ? "mixed" : "f32");
  if (!fragment) return undefined;
  // Tensor cores want the narrowest subgroups, so a kernel asks for those where it can.
  const { subgroupSize: widest, fixedSubgroupSize } = adapter;
  return {
    ...fragment,
    width: fixedSubgroupSize ?? widest!,
    subgroupSize: fixedSubgroupSize,
    constants: {
      Operand: fragment.operand,
      FRAGMENT_M: fragment.M,
      FRAGMENT_N: fragment.N,
      FRAGMENT_K: fragment.K,
      NARROWEST_SUBGROUP: fixedSubgroupSize ?? 1,
    },
  };
}
