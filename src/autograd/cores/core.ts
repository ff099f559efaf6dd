// What a core is: one kind of adapter's way to multiply, attend and reduce. Ops ask it, and never which it is.
import type { Device } from "../../gpu/device.js";
import type { Launch } from "../../gpu/dispatch.js";
import type { Kernel, Variant } from "../../gpu/kernel.js";
import type { AttentionTile, Tiles } from "../../gpu/tuning.js";
import type { Tensor } from "../tensor.js";

export interface KernelCore {
  /** The kernel for a product of these tensors, with the tile that it takes from `tiles`. */
  product(size: GemmSize, tiles: Tiles, operands: Tensor[]): ProductKernel;
  /** Whether its products can read A down its columns. If not, a transposed A is copied first. */
  readsTransposed: boolean;
  /** Whether its products can also sum A's rows, which beside a weight's gradient gives the bias's. */
  sumsRows: boolean;

  /** For qkv [images, tokens, 3, heads, head size]. */
  attention(qkv: Tensor): AttentionKernels;

  /** The grid of a kernel in which a team of threads owns each row. */
  rowTeams(device: Device, rows: number): Grid;
  /** The workgroup of a kernel whose threads each own one long sum. */
  summingWorkgroup: number;
  /** For adding up partial sums: the workgroup, each thread's quads, and how many parts it loads at once. */
  gathering: { workgroup: number; turns: number; loads: number };
  /** For LayerNorm's gradient: the most quads of a row that a thread holds, and the fewest threads in a workgroup. */
  normGradient: { mostQuads: number; fewestThreads: number };

  /** What the tuner tries, from the likeliest, since a search may be cut short. */
  tilesToTry: Partial<Tiles>[];
  attentionTilesToTry: AttentionTile[];
  /** The WGSL of its products and attention. A cached tuning holds only as long as this stays the same. */
  sources: string[];
}

/** Types a list of [down, across] sizes. */
export function pairs(...sides: [number, number][]): [number, number][] {
  return sides;
}

export type Grid = Pick<Launch, "include" | "workgroup" | "groups" | "threads">;

/** The rows of a product's output, its quads in a row, and the length of each sum. */
export interface GemmSize {
  rows: number;
  quads: number;
  depth: number;
  /** How many such products one launch does. */
  products?: number;
  /** Where A is windows of which some reach into the padding: the quads of one tap. */
  paddedTapQuads?: number;
}

export interface ProductKernel extends Pick<Variant, "constants" | "subgroupSize"> {
  kernel: Kernel;
  workgroup: number;
  /** What one workgroup takes at a time. */
  tile: GemmSize;
  /** Whether it keeps its sums in memory between passes over the depth. */
  keepsRunningSums?: boolean;
  /** Whether one pipeline serves products with different options, which spares compiling and costs some tests. */
  readsOptions?: boolean;
}

type Saved = Record<"qkv" | "output" | "logsumexp", Tensor>;

/** Launches one core's attention kernels, with their buffers by name. */
export interface AttentionKernels {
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
