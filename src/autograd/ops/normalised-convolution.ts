import foldKernel from "#kernels/norm/batch_norm_fold.wgsl";
import type { Sliding } from "../launchers/sliding.js";
import { needsGradient } from "../tape.js";
import { Tensor } from "../tensor.js";
import {
  batchNorm,
  DEFAULT_EPSILON,
  expectNormLayer,
  type NormLayer,
  type NormOptions,
} from "./batch-norm.js";
import { convolution, convolve } from "./convolution.js";

/** A convolution and then batch norm. For inference, the norm, the residual and the ReLU are its epilogue. */
export function normalisedConvolution(
  x: Tensor,
  weight: Tensor,
  norm: NormLayer,
  options: Sliding & NormOptions = {},
): Tensor {
  const { training, residual, relu, epsilon = DEFAULT_EPSILON } = options;
  if (training || needsGradient([x, weight, norm.weight, norm.bias, residual])) {
    return batchNorm(convolution(x, { weight }, options), norm, options);
  }

  expectNormLayer(norm, weight.shape[0]);
  const folded = Tensor.empty(x.device, [2, weight.shape[0]]);
  x.device.launch(foldKernel, {
    bind: {
      weight: norm.weight,
      bias: norm.bias,
      running_mean: norm.runningMean,
      running_variance: norm.runningVariance,
      folded,
    },
    params: { quads: folded.quads, epsilon },
    threads: folded.quads,
  });
  return convolve(x, weight, options, { bias: folded, scaled: true, residual, relu });
}
