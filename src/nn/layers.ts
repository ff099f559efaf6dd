// What models are written in. A layer declares its parameters' names, shapes and first values as it is used.
import { geometryOf, type Pair, type Sliding } from "../autograd/launchers/sliding.js";
import { constant, normal, uniform, type Initialiser } from "./initialisers.js";
import type { Affine, Norm, NormOptions, Ops, PlainOps, Value } from "./ops.js";

export interface Filters extends Sliding {
  outputs: number;
  size: number | Pair;
}

/** @internal */
export interface Tokenising {
  patchSize: number;
  width: number;
  noClassToken?: boolean;
  registers?: number;
  /** The class token and the registers get no positions. */
  patchPositionsOnly?: boolean;
  /** With rotary positions, none are learned. */
  ropeBase?: number;
}

export interface Layers extends PlainOps {
  linear(x: Value, name: string, options: { outputs: number; residual?: Value }): Value;
  /** `NAME.fc1`, a GELU and `NAME.fc2`. */
  mlp(x: Value, name: string, options: { hidden: number; outputs: number; residual?: Value }): Value;
  convolution(x: Value, name: string, filters: Filters & { bias?: boolean }): Value;
  depthwiseConvolution(x: Value, name: string, filters: Omit<Filters, "outputs"> & { bias?: boolean }): Value;
  /** A convolution, batch norm and, unless it is turned off, a ReLU. */
  normalisedConvolution(x: Value, names: [string, string], filters: Filters & NormOptions): Value;
  /** With `leading`, of only that many of x's channels. */
  batchNorm(x: Value, name: string, options?: NormOptions & { leading?: number }): Value;
  layerNorm(x: Value, name: string, options?: { epsilon?: number; narrow?: boolean }): Value;
  /** @internal `NAME.qkv`, whose bias is `NAME.q_bias`, none for the keys, and `NAME.v_bias`. */
  projectionWithoutKeyBias(x: Value, name: string): Value;
  /** @internal residual + x × `NAME`. */
  layerScale(x: Value, name: string, residual: Value): Value;
  /** @internal timm's `patch_embed`, `pos_embed`, `cls_token` and `reg_token`: images to [images, tokens, width]. */
  tokens(images: Value, options: Tokenising): Value;
  /** @internal Starts the next block, or the one given. */
  beginBlock(block?: number): void;
  /** @internal Layers whose names follow `prefix`, with blocks and a batch norm epsilon of their own. */
  within(prefix: string, epsilon?: number): Layers;
}

const [ZEROS, ONES, SMALL, HE] = [constant(0), constant(1), normal(0.02), uniform(6)];

/** New weights are drawn as timm draws a Transformer's, and filters with He's variance. */
export function createLayers(ops: Ops, prefix: string = "", epsilon?: number): Layers {
  let block = 0;
  const parameter = (name: string, shape: number[], initialiser: Initialiser): Value =>
    ops.parameter(prefix + name, { shape, initialiser, block });
  const affine = (name: string, shape: number[], initialiser: Initialiser): Required<Affine> => ({
    weight: parameter(`${name}.weight`, shape, initialiser),
    bias: parameter(`${name}.bias`, [shape[0]], ZEROS),
  });
  const norm = (name: string, channels: number): Norm => ({
    ...affine(name, [channels], ONES),
    runningMean: parameter(`${name}.running_mean`, [channels], ZEROS),
    runningVariance: parameter(`${name}.running_var`, [channels], ONES),
  });
  const filterBank = (name: string, inputs: number, filters: Filters & { bias?: boolean }): Affine => {
    const shape = [filters.outputs, inputs, ...geometryOf(filters.size, filters).size];
    return filters.bias ? affine(name, shape, HE) : { weight: parameter(`${name}.weight`, shape, HE) };
  };

  return {
    ...ops,
    beginBlock: (next = block + 1) => void (block = next),
    within: (inner, innerEpsilon) => createLayers(ops, prefix + inner, innerEpsilon),
    linear: (x, name, { outputs, residual }) =>
      ops.linear(x, affine(name, [outputs, channelsOf(x)], SMALL), residual),
    mlp(x, name, { hidden, outputs, residual }) {
      const first = affine(`${name}.fc1`, [hidden, channelsOf(x)], SMALL);
      return ops.mlp(x, first, affine(`${name}.fc2`, [outputs, hidden], SMALL), residual);
    },
    convolution: (x, name, filters) => ops.convolution(x, filterBank(name, channelsOf(x), filters), filters),
    depthwiseConvolution: (x, name, filters) =>
      ops.depthwiseConvolution(x, filterBank(name, 1, { ...filters, outputs: channelsOf(x) }), filters),
    normalisedConvolution(x, names, filters) {
      const { weight } = filterBank(names[0], channelsOf(x), filters);
      const options = { epsilon, relu: true, ...filters };
      return ops.normalisedConvolution(x, weight, norm(names[1], filters.outputs), options);
    },
    batchNorm: (x, name, { leading, ...options } = {}) =>
      ops.batchNorm(x, norm(name, leading ?? channelsOf(x)), { epsilon, ...options, leading: !!leading }),
    layerNorm: (x, name, options = {}) => ops.layerNorm(x, affine(name, [channelsOf(x)], ONES), options),
    projectionWithoutKeyBias(x, name) {
      const width = channelsOf(x);
      const weight = parameter(`${name}.qkv.weight`, [3 * width, width], SMALL);
      const [query, value] = ["q", "v"].map((part) => parameter(`${name}.${part}_bias`, [width], ZEROS));
      return ops.linear(x, { weight, bias: ops.concatenate([query, ops.zeros([width]), value]) });
    },
    layerScale: (x, name, residual) =>
      ops.scaleColumns(x, parameter(name, [channelsOf(x)], constant(1e-5)), residual),
    tokens(images, { patchSize, width, noClassToken, registers = 0, patchPositionsOnly, ropeBase }) {
      const projection = affine(
        "patch_embed.proj",
        [width, channelsOf(images), patchSize, patchSize],
        uniform(1),
      );
      const grid = ops.convolution(images, projection, { stride: patchSize });
      const [count, down, across] = grid.shape;
      const learned = (name: string, length: number): Value | undefined =>
        length > 0 ? parameter(name, [1, length, width], normal(1e-6)) : undefined;
      const classTokens = Number(!noClassToken);
      const positions = (patchPositionsOnly ? 0 : classTokens + registers) + down * across;
      return ops.assembleTokens(
        ops.reshape(grid, [count, down * across, width]),
        [learned("cls_token", classTokens), learned("reg_token", registers)].filter((tokens) => !!tokens),
        ropeBase ? ops.zeros([1, positions, width]) : parameter("pos_embed", [1, positions, width], SMALL),
      );
    },
  };
}

export function channelsOf(x: Value): number {
  return x.shape.at(-1)!;
}
