import gemmKernel from "#kernels/gemm/gemm.wgsl";
import { roundUp } from "../../gpu/memory.js";
import { gemmCore } from "./gemm-cores.js";
import { NO_WINDOWS } from "./gemm-windows.js";
import { partialsFor } from "./reductions.js";
import { Tensor } from "../tensor.js";

/** A tensor read as a matrix. */
export interface Matrix {
  tensor: Tensor;
  rows: number;
  quads: number;
  /** Set for a convolution's operands, with the kernel's parameters that describe them. */
  layout?: "windows" | "filters" | "scattered";
  params?: Record<string, number>;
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
  /** B is read through GELU. */
  geluOfB?: boolean;
  /** Allows split-K, for products with a small output, a long depth and no epilogue but `accumulate`. */
  split?: boolean;
  // The epilogue, in order.
  /** `bias` has a second row, by which the sums are first scaled. */
  scaled?: boolean;
  bias?: Tensor;
  beforeGelu?: Tensor;
  gelu?: boolean;
  geluSlopeAt?: Tensor;
  residual?: Tensor;
  relu?: boolean;
  accumulate?: boolean;
}

/** Splitting finer than this costs more in partial sums than it gains. */
const SHORTEST_SPLIT = 256;

/** Launches c = epilogue(a × b). */
export function gemm(product: Gemm): void {
  const { a, b, c, bias, beforeGelu, geluSlopeAt, residual } = product;
  const { device } = c.tensor;
  const depth = a.transposed ? a.rows : 4 * a.quads;
  const size = { rows: c.rows, quads: c.quads, depth };
  const { tile, spills, constants, ...core } = gemmCore(device, size, [a.tensor, b.tensor, c.tensor]);

  const tiles = Math.ceil(c.rows / tile.rows) * Math.ceil(c.quads / tile.quads);
  const wanted = product.split ? Math.ceil(device.tuning.busyGroups / tiles) : 1;
  const splitDepth = roundUp(Math.max(Math.ceil(depth / wanted), SHORTEST_SPLIT), tile.depth);
  const splits = Math.ceil(depth / splitDepth);
  const output = partialsFor({ into: c.tensor, accumulate: product.accumulate ?? false }, splits);
  const groups = tiles * splits;

  device.launch(gemmKernel, {
    ...core,
    groups,
    label: product.label,
    flops: 2 * c.rows * 4 * c.quads * depth,
    bind: {
      a: a.tensor,
      b: b.tensor,
      bias,
      extra: geluSlopeAt ?? residual,
      c: output.into,
      before_gelu: beforeGelu,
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
      B_FILTERS: b.layout === "filters",
      C_SCATTERED: c.layout === "scattered",
      B_GELU: !!product.geluOfB,
      SCALED: !!product.scaled,
      BIAS: !!bias,
      SAVE_BEFORE_GELU: !!beforeGelu,
      GELU: !!product.gelu,
      GELU_SLOPE: !!geluSlopeAt,
      RESIDUAL: !!residual,
      RELU: !!product.relu,
      ACCUMULATE: output.accumulate,
    },
  });
  output.gather();
}
