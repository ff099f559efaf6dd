// Simonyan and Zisserman, "Very Deep Convolutional Networks for Large-Scale Image Recognition".
import { product } from "../../autograd/tensor.js";
import type { Filters, Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import type { FeatureMap } from "./backbones.js";
import { padded, point } from "./filters.js";

const WIDTHS = [64, 128, 256, 512, 512];
const HIDDEN_WIDTH = 4096;
/** The side of the map that the first fully connected layer was made for. */
const SIDE = 7;

/** `depths` are the convolutions before each pooling. */
export function vgg(depths: number[]): FeatureMap {
  return (layers, images) => {
    // timm counts the ReLUs and the poolings among its layers.
    let number = 0;
    return depths.reduce((x, depth, stage) => {
      layers.beginBlock();
      for (let index = 0; index < depth; index++, number += 2)
        x = rectified(layers, x, `features.${number}`, padded(WIDTHS[stage], 3));
      number++;
      return layers.maxPool(x, { size: 2, stride: 2 });
    }, images);
  };
}

/** The two fully connected layers. As in timm, they slide over a larger map, and their outputs are averaged. */
export function fullyConnected(layers: Layers, map: Value): Value {
  layers.beginBlock();
  const stretched = stretch(layers, stretch(layers, map, 1), 2);
  const hidden = rectified(layers, stretched, "pre_logits.fc1", { outputs: HIDDEN_WIDTH, size: SIDE });
  return layers.globalAveragePool(rectified(layers, hidden, "pre_logits.fc2", point(HIDDEN_WIDTH)));
}

function rectified(layers: Layers, x: Value, name: string, filters: Filters): Value {
  return layers.relu(layers.convolution(x, name, { ...filters, bias: true }));
}

/** Brings a short axis up to `SIDE`, as adaptive pooling does: each new line is the mean of those it overlaps. */
function stretch(layers: Layers, x: Value, axis: number): Value {
  const length = x.shape[axis];
  if (length >= SIDE) return x;
  const flat = [...x.shape.slice(0, axis), product(x.shape.slice(axis + 1))];
  const lines = Array.from({ length: SIDE }, (_, line) => {
    const [start, end] = [Math.floor((line * length) / SIDE), Math.ceil(((line + 1) * length) / SIDE)];
    return layers.reshape(layers.mean(layers.slice(x, axis, start, end), axis), flat);
  });
  return layers.reshape(layers.concatenate(lines), x.shape.with(axis, SIDE));
}
