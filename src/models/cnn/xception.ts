import type { Layers } from "../../nn/layers.js";
import type { NormOptions, Value } from "../../nn/ops.js";
import type { FeatureMap } from "./backbones.js";

/** Each block's separable convolutions, by their outputs. A block that widens also halves the map. */
const BLOCKS = [
  [128, 128],
  [256, 256],
  [728, 728],
  ...Array.from({ length: 8 }, () => [728, 728, 728]),
  [728, 1024],
];

/** Chollet, "Xception: Deep Learning with Depthwise Separable Convolutions". */
export const xception: FeatureMap = (layers, images) => {
  let x = layers.normalisedConvolution(images, ["conv1", "bn1"], { outputs: 32, size: 3, stride: 2 });
  x = layers.normalisedConvolution(x, ["conv2", "bn2"], { outputs: 64, size: 3 });
  BLOCKS.forEach((widths, index) => (x = block(layers, x, index + 1, widths)));
  x = separable(layers, x, ["conv3", "bn3"], { outputs: 1536 });
  return separable(layers, x, ["conv4", "bn4"], { outputs: 2048 });
};

function block(layers: Layers, input: Value, number: number, widths: number[]): Value {
  layers.beginBlock();
  const name = `block${number}`;
  const halves = widths.at(-1) !== input.shape[3];
  // timm counts the ReLUs among a block's layers, and the first block does not begin with one.
  const first = number === 1 ? 0 : 1;
  let x = first ? layers.relu(input) : input;
  widths.forEach((outputs, index) => {
    const last = index === widths.length - 1;
    const at = first + 3 * index;
    const residual = last && !halves ? input : undefined;
    x = separable(layers, x, [`${name}.rep.${at}`, `${name}.rep.${at + 1}`], {
      outputs,
      relu: !last,
      residual,
    });
  });
  if (!halves) return x;

  const residual = layers.maxPool(x, { size: 3, stride: 2, padding: 1 });
  const skip = { outputs: x.shape[3], size: 1, stride: 2, relu: false, residual };
  return layers.normalisedConvolution(input, [`${name}.skip`, `${name}.skipbn`], skip);
}

function separable(
  layers: Layers,
  x: Value,
  [name, norm]: [string, string],
  options: { outputs: number } & NormOptions,
): Value {
  const filtered = layers.depthwiseConvolution(x, `${name}.conv1`, { size: 3, padding: 1 });
  return layers.normalisedConvolution(filtered, [`${name}.pointwise`, norm], { ...options, size: 1 });
}
