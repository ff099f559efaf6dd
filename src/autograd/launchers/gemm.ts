import transposeKernel from "#kernels/tensor/transpose.wgsl";
import { roundUp } from "../../gpu/memory.js";
import { coreOf } from "../cores/index.js";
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
  /** The three tensors are each [products, rows or more, columns], and hold that many products' matrices. */
  batched?: boolean;
  /**
   * Allows split-K, for products with a small output, a long depth and no epilogue. Given the number of
   * splits, it says where their parts of C go and, if the core `sumsRows`, those of the sums of A's rows.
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

/** The options of the product kernels, each of which is a bit. Their WGSL says what they do. */
const OPTIONS = {
  BATCHED: ({ batched }) => batched,
  A_TRANSPOSED: ({ a }) => a.transposed,
  B_TRANSPOSED: ({ b }) => b.transposed,
  A_WINDOWS: ({ a }) => a.layout === "windows",
  B_WINDOWS: ({ b }) => b.layout === "windows",
  PADDED: ({ a, b }) => a.padded || b.padded,
  B_FILTERS: ({ b }) => b.layout === "filters",
  C_SCATTERED: ({ c }) => c.layout === "scattered",
  SCALED: ({ scaled }) => scaled,
  BIAS: ({ bias }) => bias,
  SAVE_GELU_SLOPES: ({ geluSlopes }) => geluSlopes,
  GELU: ({ gelu }) => gelu,
  SLOPES: ({ slopes }) => slopes,
  RESIDUAL: ({ residual }) => residual,
  RELU: ({ relu }) => relu,
  ACCUMULATE: ({ accumulate }) => accumulate,
} satisfies Record<string, (product: Gemm) => unknown>;

const BITS = Object.fromEntries(Object.keys(OPTIONS).map((name, index) => [name, 1 << index]));

function optionsOf(product: Gemm): number {
  return Object.entries(OPTIONS).reduce(
    (bits, [name, isOn]) => (isOn(product) ? bits | BITS[name] : bits),
    0,
  );
}

/** Launches c = epilogue(a × b). */
export function gemm(product: Gemm): void {
  const { b, c, bias, geluSlopes, slopes, residual } = product;
  const { device } = c.tensor;
  const { tuning } = device;
  const core = coreOf(device);
  const a =
    product.a.transposed && !core.readsTransposed ? matrixOf(transposedCopy(product.a.tensor)) : product.a;
  const depth = a.transposed ? a.rows : 4 * a.quads;
  const products = product.batched ? c.tensor.shape[0] : 1;
  const size = { rows: c.rows, quads: c.quads, depth, products };
  const operands = [a.tensor, b.tensor, c.tensor];
  const tileSizes = a.params || b.params || product.batched ? tuning.convolutionTiles : tuning.tiles;
  const { kernel, tile, keepsRunningSums, readsOptions, ...variant } = core.product(
    { ...size, paddedTapQuads: a.padded ? a.tensor.quads : undefined },
    tileSizes,
    operands,
  );
  // What a model keeps in f32 is never narrowed.
  const mixed = operands.some(({ dtype }) => dtype === "f16");

  const tiles = products * Math.ceil(c.rows / tile.rows) * Math.ceil(c.quads / tile.quads);
  const wanted = product.partials ? Math.max(1, Math.floor(tuning.busyGroups / tiles)) : 1;
  const splitDepth = roundUp(Math.max(Math.ceil(depth / wanted), SHORTEST_SPLIT), tile.depth);
  const splits = Math.ceil(depth / splitDepth);
  const [output = { into: c.tensor, accumulate: !!product.accumulate }, rowSums] =
    product.partials?.(splits) ?? [];
  const groups = tiles * splits;

  const options = optionsOf({ ...product, a, accumulate: output.accumulate });
  const strideOf = ({ tensor, rows }: Matrix): number => (product.batched ? tensor.shape[1] : rows);

  device.launch(kernel, {
    ...variant,
    groups,
    label: product.label,
    flops: 2 * products * c.rows * 4 * c.quads * depth,
    bind: {
      a: a.tensor,
      b: (mixed && b.tensor.f16Copy) || b.tensor,
      bias,
      extra: slopes ?? residual,
      c: output.into,
      gelu_slopes: geluSlopes,
      row_sums: rowSums?.into,
      running: keepsRunningSums ? Tensor.empty(device, [groups, tile.rows, 4 * tile.quads]) : undefined,
    },
    keepsBindings: readsOptions,
    params: {
      ...size,
      options,
      tile_rows: tile.rows,
      split_depth: splitDepth,
      a_rows: a.rows,
      a_quads: a.quads,
      a_stride: strideOf(a),
      b_rows: b.rows,
      b_quads: b.quads,
      b_stride: strideOf(b),
      c_stride: strideOf(c),
      ...NO_WINDOWS,
      ...a.params,
      ...b.params,
      ...c.params,
    },
    constants: {
      ...variant.constants,
      ...BITS,
      FIXED_OPTIONS: readsOptions ? 0 : options,
      RUN_TIME_OPTIONS: readsOptions ? 0xffffffff : 0,
      ROW_SUMS: !!rowSums,
      ACCUMULATE_ROW_SUMS: !!rowSums?.accumulate,
    },
  });
}

function transposedCopy(x: Tensor): Tensor {
  const { rows, columns } = x;
  const y = x.like({ shape: [columns, rows] });
  x.device.launch(transposeKernel, { bind: { x, y }, params: { rows, columns }, threads: x.quads * y.quads });
  return y;
}
