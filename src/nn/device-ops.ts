import { adaptedLinear, type Adapter } from "../autograd/ops/adapted-linear.js";
import { assembleTokens } from "../autograd/ops/assemble-tokens.js";
import type { NormLayer } from "../autograd/ops/batch-norm.js";
import { classAttention } from "../autograd/ops/class-attention.js";
import { placeChannels } from "../autograd/ops/concatenate.js";
import { gate } from "../autograd/ops/gate.js";
import type { Affine } from "../autograd/ops/linear.js";
import * as ops from "../autograd/ops/index.js";
import { normalisedConvolution } from "../autograd/ops/normalised-convolution.js";
import { Tensor } from "../autograd/tensor.js";
import { adapterNames } from "./adapters.js";
import type { Ops } from "./ops.js";
import type { Parameters } from "./parameters.js";
import { convolutionInSlabs, type Slabs } from "./slabs.js";

/** Ops whose values are all tensors. `keys` are each sample's random bits, and are given only in training. */
export function deviceOps(parameters: Parameters, keys?: Tensor): Ops {
  const { device } = parameters;
  // A frozen batch norm keeps its statistics too.
  const trains = ({ weight }: NormLayer): boolean => !!keys && !!weight.gradient;
  const adapters = new Map<Tensor, Adapter>();
  return {
    ...ops,
    assembleTokens,
    classAttention,
    gate,
    place: placeChannels,
    zeros: (shape) => Tensor.zeros(device, shape),
    parameter(name, { shape }) {
      const slabs = parameters.slabs(name);
      const [down, up] = adapterNames(name);
      if (parameters.has(down))
        adapters.set(slabs[0], { down: parameters.get(down), up: parameters.get(up) });
      return slabs.length > 1 ? { shape, slabs } : slabs[0];
    },
    linear(x: Tensor, layer: Affine, residual?: Tensor) {
      const adapter = adapters.get(layer.weight);
      return adapter ? adaptedLinear(x, layer, adapter, residual) : ops.linear(x, layer, residual);
    },
    convolution: (x: Tensor, { weight, bias }: { weight: Tensor | Slabs; bias?: Tensor }, sliding) =>
      "slabs" in weight
        ? convolutionInSlabs(x, weight, bias, sliding)
        : ops.convolution(x, { weight, bias }, sliding),
    fullPrecision: (x: Tensor) => ops.cast(x, "f32"),
    dropout: (x: Tensor, options) => (keys ? ops.dropout(x, { ...options, keys }) : x),
    globalAveragePool: (x: Tensor) => ops.globalAveragePool(ops.cast(x, "f32")),
    layerNorm: (x: Tensor, layer: NormLayer, { epsilon, narrow }) =>
      ops.layerNorm(x, layer, { epsilon, dtype: narrow ? device.activationType : x.dtype }),
    batchNorm: (x: Tensor, norm: NormLayer, options: object) =>
      ops.batchNorm(x, norm, { ...options, training: trains(norm) }),
    normalisedConvolution: (x: Tensor, weight: Tensor, norm: NormLayer, options: object) =>
      normalisedConvolution(x, weight, norm, { ...options, training: trains(norm) }),
    normalise(x: Tensor, { mean, std }) {
      const levels = [mean.map(() => 1), mean.map(() => 0), mean, std.map((value) => value ** 2)];
      const [weight, bias, runningMean, runningVariance] = levels.map((values) =>
        Tensor.from(device, [values.length], values),
      );
      // The zeros that pad a pixel to four channels have no variance, so the epsilon cannot be 0.
      return ops.batchNorm(x, { weight, bias, runningMean, runningVariance }, { epsilon: 1e-12 });
    },
    widen(x: Tensor, channels) {
      const whole = x.like({ shape: x.shape.with(-1, channels) });
      placeChannels(whole, x, 0);
      return whole;
    },
  };
}
