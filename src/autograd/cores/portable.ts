// The core for any GPU, within WebGPU's default limits.
import kernel from "#kernels/gemm/gemm_portable.wgsl";
import attentionProducts from "#kernels/include/attention_portable.wgsl";
import subgroupsTeam from "#kernels/include/team_subgroups.wgsl";
import treeTeam from "#kernels/include/team_tree.wgsl";
import { pairs, type KernelCore } from "./core.js";
import { attentionTiling, STAGED_ATTENTION_SOURCES, stagedAttention, stagingConstants } from "./staged.js";

export const portable: KernelCore = {
  product(_size, { portable: { threads, blocks, depth } }) {
    const tile = { rows: 4 * threads[0] * blocks[0], quads: threads[1] * blocks[1], depth };
    const workgroup = threads[0] * threads[1];
    const constants = {
      THREADS_DOWN: threads[0],
      THREADS_ACROSS: threads[1],
      BLOCKS_DOWN: blocks[0],
      BLOCKS_ACROSS: blocks[1],
      ...stagingConstants(tile, workgroup),
    };
    return { kernel, workgroup, tile, constants };
  },
  readsTransposed: true,
  sumsRows: true,

  attention: (qkv) => stagedAttention(qkv, attentionTiling(qkv, attentionProducts)),

  rowTeams: ({ adapter }, rows) => ({
    include: [adapter.subgroupSize ? subgroupsTeam : treeTeam],
    workgroup: 64,
    groups: rows,
  }),
  summingWorkgroup: 64,
  gathering: { workgroup: 128, turns: 1, loads: 4 },
  normGradient: { mostQuads: 4, fewestThreads: 256 },

  tilesToTry: [16, 8].flatMap((depth) =>
    pairs([2, 2], [1, 2], [1, 1]).flatMap((blocks) =>
      pairs([16, 16], [16, 8], [8, 8]).map((threads) => ({ portable: { threads, blocks, depth } })),
    ),
  ),
  attentionTilesToTry: [32, 16].flatMap((other) => [64, 128, 32].map((own) => ({ own, other }))),
  sources: [kernel.source, attentionProducts, ...STAGED_ATTENTION_SOURCES],
};
