import gemmKernel from "#kernels/gemm/gemm.wgsl";
import transposeKernel from "#kernels/tensor/transpose.wgsl";
import { roundUp } from "../../gpu/memory.js";
import { gemmCore } from "./gemm-cores.js";
import { NO_WINDOWS } from "./gemm-windows.js";
import type { Target } from "../partial-sums.js";
import { Tensor } from "../tensor.js";

/** A tensor read as a matrix. */
export interface Matrix {
  tensor: Tensor;
  rows: number;
  quads: number;
  /** Set for a convolution's operands, with the kernel's parameters that describe them. */
  layout?: "windows" | "filters" | "scattered";
  params?: Record<string, number>;
  /** Whether any window reaches past its image. */
  padded?: boolean;
  transposed?: boolean;
}

/** All axes before the last are rows. */
export function matrixOf(tensor: Tensor): Matrix {
  return { tensor, rows: tensor.rows, quads: tensor.quads };
}

export function transposed(matrix: Matrix): Matrix {
  return { ...matrix, transposed: !matrix.transposed };
}

export interface Gemm {
  /** The name in profiles. */
  label: string;
  a: Matrix;
  b: Matrix;
  c: Matrix;
  /**
   * Allows split-K, for products with a small output, a long depth and no epilogue. Given the number of
   * splits, it says where their parts of C go and, unless the core is `wide`, those of the sums of A's rows.
   */
  partials?: (splits: number) => (Target | undefined)[];
  // The epilogue, in order.
  /** `bias` has a second row, by which the sums are first scaled. */
  scaled?: boolean;
  bias?: Tensor;
  /** Receives GELU's slope at each value. */
  geluSlopes?: Tensor;
  gelu?: boolean;
  /** Multiplies each value. */
  slopes?: Tensor;
  residual?: Tensor;
  relu?: boolean;
  accumulate?: boolean;
}

/** Splitting finer than this costs more in partial sums than it gains. */
const SHORTEST_SPLIT = 256;

/** Launches c = epilogue(a × b). */
export function gemm(product: Gemm): void {
  const { b, c, bias, geluSlopes, slopes, residual } = product;
  const { device } = c.tensor;
  const { tuning } = device;
  // The wide core reads A one value at a time, which down a column costs more than turning A first.
  const a =
    product.a.transposed && tuning.core === "wide" ? matrixOf(transposedCopy(product.a.tensor)) : product.a;
  const depth = a.transposed ? a.rows : 4 * a.quads;
  const size = { rows: c.rows, quads: c.quads, depth };
  const operands = [a.tensor, b.tensor, c.tensor];
  const tileSizes = a.params || b.params ? tuning.convolutionTiles : tuning.tiles;
  const { tile, spills, constants, ...core } = gemmCore(device, tileSizes, size, operands);
  // What a model keeps in f32 is never narrowed.
  const mixed = operands.some(({ dtype }) => dtype === "f16");

  const tiles = Math.ceil(c.rows / tile.rows) * Math.ceil(c.quads / tile.quads);
  const wanted = product.partials ? Math.max(1, Math.floor(tuning.busyGroups / tiles)) : 1;
  const splitDepth = roundUp(Math.max(Math.ceil(depth / wanted), SHORTEST_SPLIT), tile.depth);
  const splits = Math.ceil(depth / splitDepth);
  const [output = { into: c.tensor, accumulate: !!product.accumulate }, rowSums] =
    product.partials?.(splits) ?? [];
  const groups = tiles * splits;

  device.launch(gemmKernel, {
    ...core,
    groups,
    label: product.label,
    flops: 2 * c.rows * 4 * c.quads * depth,
    bind: {
      a: a.tensor,
      b: (mixed && b.tensor.halves) || b.tensor,
      bias,
      extra: slopes ?? residual,
      c: output.into,
      gelu_slopes: geluSlopes,
      row_sums: rowSums?.into,
      running: spills ? Tensor.empty(device, [groups, tile.rows, 4 * tile.quads]) : undefined,
    },
    params: {
      ...size,
      tile_rows: tile.rows,
      split_depth: splitDepth,
      a_rows: a.rows,
      a_quads: a.quads,
      b_rows: b.rows,
      b_quads: b.quads,
      ...NO_WINDOWS,
      ...a.params,
      ...b.params,
      ...c.params,
    },
    constants: {
      ...constants,
      A_TRANSPOSED: !!a.transposed,
      B_TRANSPOSED: !!b.transposed,
      A_WINDOWS: a.layout === "windows",
      B_WINDOWS: b.layout === "windows",
      PADDED: !!(a.padded || b.padded),
      B_FILTERS: b.layout === "filters",
      C_SCATTERED: c.layout === "scattered",
      ROW_SUMS: !!rowSums,
      ACCUMULATE_ROW_SUMS: !!rowSums?.accumulate,
      SCALED: !!product.scaled,
      BIAS: !!bias,
      SAVE_GELU_SLOPES: !!geluSlopes,
      GELU: !!product.gelu,
      SLOPES: !!slopes,
      RESIDUAL: !!residual,
      RELU: !!product.relu,
      ACCUMULATE: output.accumulate,
    },
  });
}

function transposedCopy(x: Tensor): Tensor {
  const { rows, columns } = x;
  const y = x.like({ shape: [columns, rows] });
  x.device.launch(transposeKernel, { bind: { x, y }, params: { rows, columns }, threads: x.quads * y.quads });
  return y;
}
