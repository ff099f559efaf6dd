// What a backbone's early layers make of an image. They respond to colour, texture and sharpness, which the last
// layer has learnt to ignore, and so notice another stain or camera.
import type { Tensor } from "../autograd/tensor.js";
import { distinct } from "../collections.js";
import { deviceOps } from "../nn/device-ops.js";
import { createLayers } from "../nn/layers.js";
import type { Ops, Value } from "../nn/ops.js";
import type { Network } from "./network.js";

const MOST_MAPS = 3;
/** Where a Transformer is read, as shares of its depth. */
const DEPTHS = [1 / 6, 1 / 3, 1 / 2];

/** The network's features, and the mean of each channel in up to three early layers: [images, channels] each. */
export function withEarlyFeatures(network: Network, images: Tensor): { features: Tensor; early: Tensor[] } {
  const { definition, parameters, architecture } = network;
  const ops = deviceOps(parameters);
  const early: Value[] = [];
  const watched = watchingMaps(ops, architecture.imageSize, (map) => {
    if (early.length < MOST_MAPS) early.push(ops.globalAveragePool(map));
  });
  const { pooled, tokensAfter } = definition.backbone(createLayers(watched), images, {
    skipsLastPatches: true,
  });
  if (tokensAfter && definition.tokens) {
    const { depth } = definition.tokens;
    for (const block of distinct(DEPTHS.map((share) => Math.ceil(share * depth) - 1)))
      early.push(ops.mean(ops.fullPrecision(tokensAfter(block)), 1));
  }
  return { features: network.neck(pooled as Tensor), early: early as Tensor[] };
}

/**
 * Ops that show `onMap` the last feature map of each of a CNN's stages: the one that a convolution or a pooling
 * shrinks. The image and the stem's map, which are over a third of the image's side, are passed over.
 */
function watchingMaps(ops: Ops, imageSize: number, onMap: (map: Value) => void): Ops {
  let largest = imageSize / 3;
  const watch =
    <Rest extends unknown[]>(op: (x: Value, ...rest: Rest) => Value) =>
    (x: Value, ...rest: Rest): Value => {
      const result = op(x, ...rest);
      const [side, next] = [x.shape[1], result.shape[1]];
      if (side <= largest && next <= side / 1.5) {
        onMap(x);
        largest = next;
      }
      return result;
    };
  return {
    ...ops,
    convolution: watch(ops.convolution.bind(ops)),
    depthwiseConvolution: watch(ops.depthwiseConvolution.bind(ops)),
    normalisedConvolution: watch(ops.normalisedConvolution.bind(ops)),
    maxPool: watch(ops.maxPool.bind(ops)),
    averagePool: watch(ops.averagePool.bind(ops)),
  };
}
