// What layers compute with. There is one implementation for a device, one for shapes alone and one for ONNX.
import type { Sliding } from "../autograd/launchers/sliding.js";
import type { Pooling } from "../autograd/ops/pool.js";
import type { Rotation } from "../autograd/ops/rotary.js";
import type { Shape } from "../autograd/tensor.js";
import type { Initialiser } from "./initialisers.js";

/** What flows between layers. The first axis is the batch, and the last the channels. */
export interface Value {
  readonly shape: Shape;
}

export interface Parameter {
  /** In PyTorch's layout. */
  shape: number[];
  initialiser: Initialiser;
  /** The block that it belongs to, which is what freezing counts. The stem is 0. */
  block: number;
}

export type Affine = { weight: Value; bias?: Value };
export type Norm = Record<"weight" | "bias" | "runningMean" | "runningVariance", Value>;

export interface NormOptions {
  epsilon?: number;
  /** Added before the ReLU. */
  residual?: Value;
  relu?: boolean;
}

/** The ops that have no parameters. Each is as in `ops`, unless it says otherwise. */
export interface PlainOps {
  add(x: Value, other: Value): Value;
  relu(x: Value, options?: { scale?: number; residual?: Value }): Value;
  gelu(x: Value): Value;
  silu(x: Value): Value;
  swiglu(x: Value): Value;
  rotary(qkv: Value, rotation: Rotation): Value;
  attention(qkv: Value, heads: number): Value;
  maxPool(x: Value, pooling: Pooling): Value;
  averagePool(x: Value, pooling: Pooling & { countPadding?: boolean }): Value;
  globalAveragePool(x: Value): Value;
  mean(x: Value, axis: number): Value;
  reshape(x: Value, shape: Shape): Value;
  slice(x: Value, axis: number, start: number, end?: number): Value;
  concatenate(parts: Value[]): Value;
  /** Does nothing outside training. */
  dropout(x: Value, options: { rate: number; stream?: number }): Value;
  /** @internal The first token of `attention`, as [images, 1, width]. */
  classAttention(qkv: Value, heads: number): Value;
  /** @internal x × sigmoid(logits), with logits [images, 1, 1, channels]. */
  gate(x: Value, logits: Value): Value;
  /** @internal x in f32, even under mixed precision. */
  fullPrecision(x: Value): Value;
  /** @internal (x − mean) / std, for each channel. */
  normalise(x: Value, levels: { mean: number[]; std: number[] }): Value;
  /** @internal A map of `channels` that starts with x's, and that `place` fills in order. */
  widen(x: Value, channels: number): Value;
  /** @internal */
  place(whole: Value, x: Value, start: number): void;
}

export interface Ops extends PlainOps {
  parameter(name: string, parameter: Parameter): Value;
  zeros(shape: number[]): Value;
  linear(x: Value, layer: Affine, residual?: Value): Value;
  mlp(x: Value, first: Affine, second: Affine, residual?: Value): Value;
  scaleColumns(x: Value, weight: Value, residual?: Value): Value;
  assembleTokens(patches: Value, prefix: Value[], positions: Value): Value;
  convolution(x: Value, layer: Affine, sliding: Sliding): Value;
  depthwiseConvolution(x: Value, layer: Affine, sliding: Sliding): Value;
  normalisedConvolution(x: Value, weight: Value, norm: Norm, options: Sliding & NormOptions): Value;
  /** With `leading`, of as many of x's channels as the norm has. */
  batchNorm(x: Value, norm: Norm, options: NormOptions & { leading: boolean }): Value;
  /** With `narrow`, the result is f16 under mixed precision. */
  layerNorm(x: Value, layer: Required<Affine>, options: { epsilon?: number; narrow?: boolean }): Value;
}
