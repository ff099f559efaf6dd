import type { Filters, Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { FeatureMap } from "./backbones.js";

/** A block's convolutions. */
type Branch = (width: number, stride: number) => Filters[];

export const basic: Branch = (width, stride) => [
  { outputs: width, size: 3, padding: 1, stride },
  { outputs: width, size: 3, padding: 1 },
];

export const bottleneck: Branch = (width, stride) => [
  { outputs: width, size: 1 },
  { outputs: width, size: 3, padding: 1, stride },
  { outputs: 4 * width, size: 1 },
];

/** He et al., "Deep Residual Learning for Image Recognition". `depths` are the blocks in each stage. */
export function resnet(branch: Branch, depths: number[]): FeatureMap {
  return (layers, images) => {
    let x = layers.normalisedConvolution(images, ["conv1", "bn1"], {
      outputs: 64,
      size: 7,
      stride: 2,
      padding: 3,
    });
    x = layers.maxPool(x, { size: 3, stride: 2, padding: 1 });
    depths.forEach((depth, stage) => {
      for (let index = 0; index < depth; index++) {
        const stride = stage > 0 && index === 0 ? 2 : 1;
        x = block(layers, x, `layer${stage + 1}.${index}`, branch(64 << stage, stride), stride);
      }
    });
    return x;
  };
}

function block(layers: Layers, input: Value, name: string, branch: Filters[], stride: number): Value {
  layers.beginBlock();
  const { outputs } = branch.at(-1)!;
  const skip =
    stride === 1 && outputs === input.shape[3]
      ? input
      : layers.normalisedConvolution(input, [`${name}.downsample.0`, `${name}.downsample.1`], {
          outputs,
          size: 1,
          stride,
          relu: false,
        });
  return branch.reduce((x, filters, index) => {
    const residual = index === branch.length - 1 ? skip : undefined;
    return layers.normalisedConvolution(x, [`${name}.conv${index + 1}`, `${name}.bn${index + 1}`], {
      ...filters,
      residual,
    });
  }, input);
}
