import type { Pair, Sliding } from "../../autograd/launchers/sliding.js";
import type { Pooling } from "../../autograd/ops/pool.js";
import type { Shape } from "../../autograd/tensor.js";

/** A feature map, [images, height, width, channels]. */
export interface Shaped {
  readonly shape: Shape;
}

export interface Filters extends Sliding {
  outputs: number;
  size: number | Pair;
}

/** What follows a batch norm, in this order. There is a ReLU unless it is turned off. */
export interface Ending<Map> {
  residual?: Map;
  relu?: boolean;
}

/**
 * What a backbone is written in. Its one definition is run on a device to compute, and on shapes alone
 * to list its tensors. Names are timm's.
 */
export interface Layers<Map extends Shaped> {
  /** Marks the start of a block, which is what --freeze counts. */
  beginBlock(): void;
  convolution(x: Map, name: string, filters: Filters & { bias?: boolean }): Map;
  normalisedConvolution(
    x: Map,
    names: [convolution: string, norm: string],
    filters: Filters & Ending<Map>,
  ): Map;
  /** 3 × 3, padded. */
  depthwise(x: Map, name: string): Map;
  /** With `leading`, of only that many of x's channels. */
  norm(x: Map, name: string, options?: { leading?: number }): Map;
  maxPool(x: Map, pooling: Pooling): Map;
  averagePool(x: Map, pooling: Pooling & { countPadding?: boolean }): Map;
  relu(x: Map, options?: { scale: number; residual: Map }): Map;
  add(x: Map, other: Map): Map;
  concatenate(parts: Map[]): Map;
  /** A map of `channels` that starts with x's, and that `place` fills. */
  widen(x: Map, channels: number): Map;
  place(whole: Map, x: Map, start: number): void;
}

/** From normalised images to the last feature map. */
export type Definition = <Map extends Shaped>(layers: Layers<Map>, images: Map) => Map;
