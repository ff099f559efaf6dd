// Liu et al., "A ConvNet for the 2020s". Under mixed precision, the residual stream stays in f32.
import { channelsOf, type Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { FeatureMap } from "./backbones.js";

/** `depths` are the blocks in each stage. Each stage is twice as wide as the one before. */
export function convnext(width: number, depths: number[]): FeatureMap {
  return (layers, images) => {
    let x = layers.layerNorm(embedPatches(layers, images, "stem.0", width, 4), "stem.1");
    depths.forEach((depth, stage) => {
      for (let index = 0; index < depth; index++) {
        layers.beginBlock();
        if (stage > 0 && index === 0) x = downsample(layers, x, `stages.${stage}.downsample`);
        x = block(layers, x, `stages.${stage}.blocks.${index}`);
      }
    });
    return x;
  };
}

/** The map's mean, through a last norm, which trains unless the whole backbone is frozen. */
export function normalisedMean(layers: Layers, map: Value): Value {
  layers.beginBlock(Infinity);
  return layers.layerNorm(layers.globalAveragePool(map), "head.norm");
}

function embedPatches(layers: Layers, x: Value, name: string, outputs: number, size: number): Value {
  return layers.fullPrecision(layers.convolution(x, name, { outputs, size, stride: size, bias: true }));
}

function downsample(layers: Layers, x: Value, name: string): Value {
  const normed = layers.layerNorm(x, `${name}.0`, { narrow: true });
  return embedPatches(layers, normed, `${name}.1`, 2 * channelsOf(x), 2);
}

function block(layers: Layers, input: Value, name: string): Value {
  const outputs = channelsOf(input);
  const filtered = layers.depthwiseConvolution(input, `${name}.conv_dw`, { size: 7, padding: 3, bias: true });
  const normed = layers.layerNorm(filtered, `${name}.norm`, { narrow: true });
  return layers.layerScale(
    layers.mlp(normed, `${name}.mlp`, { hidden: 4 * outputs, outputs }),
    `${name}.gamma`,
    input,
  );
}
