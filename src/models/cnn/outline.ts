import type { Pooling } from "../../autograd/ops/pool.js";
import { geometryOf, slidShape } from "../../autograd/launchers/sliding.js";
import type { Definition, Filters, Layers, Shaped } from "./layers.js";

/** What a backbone is made of, found by running its definition on shapes. */
export interface Outline {
  /** Each tensor's shape in timm's layout, and its block. Blocks count from 1, after the stem. */
  tensors: Map<string, { shape: number[]; block: number }>;
  blocks: number;
  /** Of the last feature map. The side is 0 if the image is too small to reach it. */
  side: number;
  channels: number;
}

export const NORM_TENSORS: readonly string[] = ["weight", "bias", "running_mean", "running_var"];

export function outline(define: Definition, imageSize: number): Outline {
  const tensors: Outline["tensors"] = new Map();
  let blocks = 0;
  let fits = true;
  const declare = (name: string, ...shape: number[]): void =>
    void tensors.set(name, { shape, block: blocks });
  const withChannels = (x: Shaped, channels: number): Shaped => ({ shape: x.shape.with(3, channels) });

  const slide = (x: Shaped, window: Pooling, channels: number = x.shape[3]): Shaped => {
    const shape = slidShape(x.shape, geometryOf(window.size, window), channels);
    fits &&= shape.every((length) => length > 0);
    return { shape };
  };
  const convolution = (x: Shaped, name: string, filters: Filters & { bias?: boolean }): Shaped => {
    declare(`${name}.weight`, filters.outputs, x.shape[3], ...geometryOf(filters.size, filters).size);
    if (filters.bias) declare(`${name}.bias`, filters.outputs);
    return slide(x, filters, filters.outputs);
  };
  const norm: Layers<Shaped>["norm"] = (x, name, { leading = x.shape[3] } = {}) => {
    for (const role of NORM_TENSORS) declare(`${name}.${role}`, leading);
    return withChannels(x, leading);
  };

  const layers: Layers<Shaped> = {
    convolution,
    norm,
    beginBlock: () => void blocks++,
    normalisedConvolution: (x, names, filters) => norm(convolution(x, names[0], filters), names[1]),
    depthwise(x, name) {
      declare(`${name}.weight`, x.shape[3], 1, 3, 3);
      return x;
    },
    maxPool: slide,
    averagePool: slide,
    relu: (x) => x,
    add: (x) => x,
    concatenate: (parts) =>
      withChannels(
        parts[0],
        parts.reduce((sum, { shape }) => sum + shape[3], 0),
      ),
    widen: withChannels,
    place() {},
  };
  const [, side, , channels] = define(layers, { shape: [1, imageSize, imageSize, 3] }).shape;
  return { tensors, blocks, side: fits ? side : 0, channels };
}
