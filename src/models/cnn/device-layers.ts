import type { NormLayer, NormOptions } from "../../autograd/ops/batch-norm.js";
import { placeChannels } from "../../autograd/ops/concatenate.js";
import {
  add,
  averagePool,
  batchNorm,
  concatenate,
  convolution,
  depthwiseConvolution,
  maxPool,
  relu,
} from "../../autograd/ops/index.js";
import { normalisedConvolution } from "../../autograd/ops/normalised-convolution.js";
import type { Tensor } from "../../autograd/tensor.js";
import type { Parameters } from "../../nn/parameters.js";
import type { Layers } from "./layers.js";

/** Layers that compute, with the parameters whose names follow `prefix`. */
export function deviceLayers(
  parameters: Parameters,
  { prefix, epsilon, training }: { prefix: string; epsilon: number; training: boolean },
): Layers<Tensor> {
  const weightOf = (name: string): Tensor => parameters.get(`${prefix}${name}.weight`);
  // A frozen layer keeps its statistics too.
  const modeOf = ({ weight }: NormLayer): NormOptions => ({
    epsilon,
    relu: true,
    training: training && !!weight.gradient,
  });

  return {
    add,
    averagePool,
    concatenate,
    maxPool,
    relu,
    place: placeChannels,
    beginBlock() {},
    convolution(x, name, filters) {
      return convolution(
        x,
        filters.bias ? parameters.layer(prefix + name) : { weight: weightOf(name) },
        filters,
      );
    },
    normalisedConvolution(x, names, filters) {
      const norm = parameters.normLayer(prefix + names[1]);
      return normalisedConvolution(x, weightOf(names[0]), norm, { ...modeOf(norm), ...filters });
    },
    depthwise(x, name) {
      return depthwiseConvolution(x, { weight: weightOf(name) }, { padding: 1 });
    },
    norm(x, name, { leading } = {}) {
      const norm = parameters.normLayer(prefix + name);
      return batchNorm(x, norm, { ...modeOf(norm), leading: leading !== undefined });
    },
    widen(x, channels) {
      const whole = x.like({ shape: x.shape.with(-1, channels) });
      placeChannels(whole, x, 0);
      return whole;
    },
  };
}
