import type { Definition, Layers, Shaped } from "./layers.js";

const GROWTH = 32;

/** Huang et al., "Densely Connected Convolutional Networks". `depths` are the layers in each block. */
export function densenet(depths: number[]): Definition {
  return (layers, images) => {
    const stem = { outputs: 64, size: 7, stride: 2, padding: 3 };
    let x = layers.normalisedConvolution(images, ["features.conv0", "features.norm0"], stem);
    x = layers.maxPool(x, { size: 3, stride: 2, padding: 1 });
    depths.forEach((depth, index) => {
      x = denseBlock(layers, x, `features.denseblock${index + 1}`, depth);
      if (index < depths.length - 1) x = transition(layers, x, `features.transition${index + 1}`);
    });
    return layers.norm(x, "features.norm5");
  };
}

/** Each layer reads the channels so far from one map, and adds its own to it. */
function denseBlock<Map extends Shaped>(layers: Layers<Map>, input: Map, block: string, depth: number): Map {
  layers.beginBlock();
  const whole = layers.widen(input, input.shape[3] + depth * GROWTH);
  for (let index = 0; index < depth; index++) {
    const name = `${block}.denselayer${index + 1}`;
    const filled = input.shape[3] + index * GROWTH;
    let x = layers.norm(whole, `${name}.norm1`, { leading: filled });
    x = layers.normalisedConvolution(x, [`${name}.conv1`, `${name}.norm2`], { outputs: 4 * GROWTH, size: 1 });
    x = layers.convolution(x, `${name}.conv2`, { outputs: GROWTH, size: 3, padding: 1 });
    layers.place(whole, x, filled);
  }
  return whole;
}

/** An average commutes with a 1 × 1 convolution, so it goes first and saves three quarters of the work. */
function transition<Map extends Shaped>(layers: Layers<Map>, input: Map, name: string): Map {
  const pooled = layers.averagePool(layers.norm(input, `${name}.norm`), { size: 2, stride: 2 });
  return layers.convolution(pooled, `${name}.conv`, { outputs: input.shape[3] / 2, size: 1 });
}
