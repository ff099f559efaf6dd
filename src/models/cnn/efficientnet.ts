import { channelsOf, type Filters, type Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { FeatureMap } from "./backbones.js";
import { padded, point } from "./filters.js";

type Block = Record<"outputs" | "size" | "stride" | "expansion", number>;

/** Only a stage's first block has its stride. */
const STAGES: (Block & { depth: number })[] = [
  { depth: 1, outputs: 16, size: 3, stride: 1, expansion: 1 },
  { depth: 2, outputs: 24, size: 3, stride: 2, expansion: 6 },
  { depth: 2, outputs: 40, size: 5, stride: 2, expansion: 6 },
  { depth: 3, outputs: 80, size: 3, stride: 2, expansion: 6 },
  { depth: 3, outputs: 112, size: 5, stride: 1, expansion: 6 },
  { depth: 4, outputs: 192, size: 5, stride: 2, expansion: 6 },
  { depth: 1, outputs: 320, size: 3, stride: 1, expansion: 6 },
];

/** Tan and Le, "EfficientNet: Rethinking Model Scaling for Convolutional Neural Networks". */
export const efficientnetB0: FeatureMap = (layers, images) => {
  let x = activated(layers, images, ["conv_stem", "bn1"], { ...padded(32, 3), stride: 2 });
  STAGES.forEach((stage, number) => {
    for (let index = 0; index < stage.depth; index++)
      x = invertedResidual(layers, x, `blocks.${number}.${index}`, index ? { ...stage, stride: 1 } : stage);
  });
  return activated(layers, x, ["conv_head", "bn2"], point(1280));
};

function invertedResidual(layers: Layers, input: Value, name: string, block: Block): Value {
  layers.beginBlock();
  const { outputs, size, stride, expansion } = block;
  const inputs = channelsOf(input);
  const expands = expansion > 1;
  // A block with no expansion has a convolution fewer, and timm names the others accordingly.
  const [middleNorm, projection, lastNorm] = expands ? ["bn2", "conv_pwl", "bn3"] : ["bn1", "conv_pw", "bn2"];

  let x = input;
  if (expands) x = activated(layers, x, [`${name}.conv_pw`, `${name}.bn1`], point(expansion * inputs));
  x = layers.depthwiseConvolution(x, `${name}.conv_dw`, { size, stride, padding: size >> 1 });
  x = layers.silu(layers.batchNorm(x, `${name}.${middleNorm}`));
  x = squeezeAndExcite(layers, x, `${name}.se`, inputs / 4);
  return layers.normalisedConvolution(x, [`${name}.${projection}`, `${name}.${lastNorm}`], {
    ...point(outputs),
    relu: false,
    residual: stride === 1 && outputs === inputs ? input : undefined,
  });
}

/** Weighs each channel by what a small network makes of all the channels' means. */
function squeezeAndExcite(layers: Layers, x: Value, name: string, hidden: number): Value {
  const [images, , , channels] = x.shape;
  const means = layers.reshape(layers.globalAveragePool(x), [images, 1, 1, channels]);
  const reduced = layers.silu(
    layers.convolution(means, `${name}.conv_reduce`, { ...point(hidden), bias: true }),
  );
  return layers.gate(
    x,
    layers.convolution(reduced, `${name}.conv_expand`, { ...point(channels), bias: true }),
  );
}

function activated(layers: Layers, x: Value, names: [string, string], filters: Filters): Value {
  return layers.silu(layers.normalisedConvolution(x, names, { ...filters, relu: false }));
}
