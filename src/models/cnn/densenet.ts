import type { Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { FeatureMap } from "./backbones.js";

const GROWTH = 32;

/** Huang et al., "Densely Connected Convolutional Networks". `depths` are the layers in each block. */
export function densenet(depths: number[]): FeatureMap {
  return (layers, images) => {
    const stem = { outputs: 64, size: 7, stride: 2, padding: 3 };
    let x = layers.normalisedConvolution(images, ["features.conv0", "features.norm0"], stem);
    x = layers.maxPool(x, { size: 3, stride: 2, padding: 1 });
    depths.forEach((depth, index) => {
      x = denseBlock(layers, x, `features.denseblock${index + 1}`, depth);
      if (index < depths.length - 1) x = transition(layers, x, `features.transition${index + 1}`);
    });
    return layers.batchNorm(x, "features.norm5", { relu: true });
  };
}

/** Each layer reads the channels so far from one map, and adds its own to it. */
function denseBlock(layers: Layers, input: Value, block: string, depth: number): Value {
  layers.beginBlock();
  const whole = layers.widen(input, input.shape[3] + depth * GROWTH);
  for (let index = 0; index < depth; index++) {
    const name = `${block}.denselayer${index + 1}`;
    const filled = input.shape[3] + index * GROWTH;
    let x = layers.batchNorm(whole, `${name}.norm1`, { leading: filled, relu: true });
    x = layers.normalisedConvolution(x, [`${name}.conv1`, `${name}.norm2`], { outputs: 4 * GROWTH, size: 1 });
    x = layers.convolution(x, `${name}.conv2`, { outputs: GROWTH, size: 3, padding: 1 });
    layers.place(whole, x, filled);
  }
  return whole;
}

/** An average commutes with a 1 × 1 convolution, so it goes first and saves three quarters of the work. */
function transition(layers: Layers, input: Value, name: string): Value {
  const normed = layers.batchNorm(input, `${name}.norm`, { relu: true });
  const pooled = layers.averagePool(normed, { size: 2, stride: 2 });
  return layers.convolution(pooled, `${name}.conv`, { outputs: input.shape[3] / 2, size: 1 });
}
