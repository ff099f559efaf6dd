// What a model is made of, found by running its layers on shapes alone. That needs no device.
import { geometryOf, slidShape, type Sliding } from "../autograd/launchers/sliding.js";
import type { Pooling } from "../autograd/ops/pool.js";
import { formatShape, product, type Shape } from "../autograd/tensor.js";
import { InputError } from "../errors.js";
import { channelsOf, createLayers, type Layers } from "./layers.js";
import type { Affine, Ops, Parameter, Value } from "./ops.js";

export interface Outline {
  parameters: Map<string, Parameter>;
  output: Value;
  /** False if the input is too small for one of the windows that slide over it. */
  fits: boolean;
  /** Whether a batch norm gets only one value a channel from each sample. */
  normsSingleValues: boolean;
}

/** Runs `model` on a batch of one sample of the shape `input`. */
export function outline(input: Shape, model: (layers: Layers, x: Value) => Value): Outline {
  const found = { parameters: new Map<string, Parameter>(), fits: true, normsSingleValues: false };
  const output = model(createLayers(shapeOps(found)), { shape: [1, ...input] });
  return { ...found, output };
}

/** Ops that give only their result's shape, and note in `found` what they meet. */
export function shapeOps(found: Omit<Outline, "output">): Ops {
  const same = ({ shape }: Value): Value => ({ shape });
  const widen = (x: Value, channels: number): Value => ({ shape: x.shape.with(-1, channels) });
  const slide = (x: Value, window: Pooling, channels: number = channelsOf(x)): Value => {
    const shape = slidShape(x.shape, geometryOf(window.size, window), channels);
    found.fits &&= shape.every((length) => length > 0);
    return { shape };
  };
  const convolution = (x: Value, { weight: { shape } }: Affine, sliding: Sliding): Value =>
    slide(x, { ...sliding, size: [shape[2], shape[3]] }, shape[0]);
  const batchNorm = (x: Value, { weight }: Affine): Value => {
    found.normsSingleValues ||= product(x.shape.slice(0, -1)) === 1;
    return widen(x, weight.shape[0]);
  };

  return {
    add: same,
    relu: same,
    gelu: same,
    silu: same,
    rotary: same,
    swiglu: (x) => widen(x, channelsOf(x) / 2),
    zeros: (shape) => ({ shape }),
    gate: same,
    fullPrecision: same,
    dropout: same,
    normalise: same,
    layerNorm: same,
    scaleColumns: same,
    maxPool: slide,
    averagePool: slide,
    convolution,
    depthwiseConvolution: convolution,
    batchNorm,
    widen,
    parameter(name, parameter) {
      const [first, now] = [found.parameters.get(name) ?? parameter, parameter].map(({ shape }) =>
        formatShape(shape),
      );
      if (first !== now)
        throw new InputError(`${name} is used as ${first} and as ${now}. Name the layers apart.`);
      found.parameters.set(name, parameter);
      return parameter;
    },
    normalisedConvolution: (x, weight, norm, sliding) => batchNorm(convolution(x, { weight }, sliding), norm),
    linear: (x, { weight }) => widen(x, weight.shape[0]),
    mlp: (x, _, { weight }) => widen(x, weight.shape[0]),
    attention: (qkv) => widen(qkv, channelsOf(qkv) / 3),
    classAttention: ({ shape }) => ({ shape: [shape[0], 1, shape[2] / 3] }),
    assembleTokens: ({ shape }, prefix) => ({
      shape: shape.with(
        1,
        prefix.reduce((count, tokens) => count + tokens.shape[1], shape[1]),
      ),
    }),
    globalAveragePool: ({ shape }) => ({ shape: shape.toSpliced(1, 2) }),
    mean: ({ shape }, axis) => ({ shape: shape.toSpliced(axis, 1) }),
    reshape: (_, shape) => ({ shape }),
    slice: ({ shape }, axis, start, end = shape[axis]) => ({ shape: shape.with(axis, end - start) }),
    concatenate: (parts) =>
      widen(
        parts[0],
        parts.map(channelsOf).reduce((sum, channels) => sum + channels),
      ),
    place() {},
  };
}
