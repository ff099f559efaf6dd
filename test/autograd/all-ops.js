// The exported ops, and those that only the models use.
import { byWinograd, convolve } from "#dist/autograd/ops/convolution.js";

export * from "#dist/autograd/ops/index.js";
export { adaptedLinear } from "#dist/autograd/ops/adapted-linear.js";
export { assembleTokens } from "#dist/autograd/ops/assemble-tokens.js";
export { classAttention } from "#dist/autograd/ops/class-attention.js";
export { divergence } from "#dist/autograd/ops/divergence.js";
export { gate } from "#dist/autograd/ops/gate.js";
export { headScores } from "#dist/autograd/ops/head-scores.js";

/** By Winograd's algorithm, even where a case is too small for that to be the faster. */
export const winogradConvolution = (x, { weight, bias }) =>
  convolve(x, weight, { padding: 1 }, { bias }, byWinograd);
