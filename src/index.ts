// The library, for Node and browsers. Each export is kept working in later releases, so add with care.
import type { Kernel } from "./gpu/kernel.js";

export { openDevice, type DeviceOptions } from "./autograd/open-device.js";
export type { Sliding } from "./autograd/launchers/sliding.js";
export type { NormLayer, NormOptions } from "./autograd/ops/batch-norm.js";
export type { Dropout } from "./autograd/ops/dropout.js";
export * as ops from "./autograd/ops/index.js";
export type { Affine } from "./autograd/ops/linear.js";
export type { Pooling } from "./autograd/ops/pool.js";
export type { BagPooling } from "./autograd/ops/pool-bags.js";
export type { Rotation } from "./autograd/ops/rotary.js";
export { differentiate, Tape, type Backward, type Gradients } from "./autograd/tape.js";
export { Tensor, type Shape } from "./autograd/tensor.js";
export type { Picture } from "./data/dataset.js";
export { InputError } from "./errors.js";
export { Classifier, type PictureLike } from "./evaluate/classifier.js";
export type { Prediction } from "./evaluate/predictor.js";
export type { Device, Host } from "./gpu/device.js";
export type { Launch } from "./gpu/dispatch.js";
export type { DType } from "./gpu/kernel.js";
export type { Program } from "./gpu/program.js";
export type { Filters, Layers } from "./nn/layers.js";
export { Module } from "./nn/module.js";
export type { NormOptions as NormLayerOptions, Value } from "./nn/ops.js";
export { Parameters } from "./nn/parameters.js";
export type {
  Architecture,
  Decision,
  Gaussian,
  HostTensor,
  ModelReading,
  OutOfDistribution,
  Preprocessing,
  Provenance,
  Spread,
  StoredModel,
  Weights,
} from "./models/stored.js";
export { Optimizer, type OptimizerOptions } from "./train/optimizer.js";
export type { Loss, LossInputs } from "./train/objectives/custom.js";
export type { Kernel };

declare global {
  /** Merges with the real type where a program has one. Importing @webgpu/types would clash with TypeScript 6's own. */
  // eslint-disable-next-line @typescript-eslint/no-empty-object-type
  interface GPUAdapter {}
}

/** Makes a kernel of one's own from WGSL. The parser is loaded only when this is called. */
export async function defineKernel(name: string, wgsl: string): Promise<Kernel> {
  return (await import("./gpu/reflect.js")).reflectKernel(name, wgsl);
}
