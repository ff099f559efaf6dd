// The exported ops, and those that only the models use.
export * from "#dist/autograd/ops/index.js";
export { assembleTokens } from "#dist/autograd/ops/assemble-tokens.js";
export { divergence } from "#dist/autograd/ops/divergence.js";
export { gate } from "#dist/autograd/ops/gate.js";
export { headScores } from "#dist/autograd/ops/head-scores.js";
