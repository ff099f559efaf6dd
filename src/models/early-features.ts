// What a backbone's early layers make of an image. They respond to colour, texture and sharpness, which the last
// layer has learnt to ignore, and so notice another stain or camera. A Transformer's later class tokens notice
// another subject in the same colours, such as a larynx among skin.
import type { Tensor } from "../autograd/tensor.js";
import { distinct } from "../collections.js";
import { deviceOps } from "../nn/device-ops.js";
import { createLayers } from "../nn/layers.js";
import type { Ops, Value } from "../nn/ops.js";
import type { Definition, Tokens } from "./definition.js";
import type { Network } from "./network.js";

const MOST_MAPS = 3;
/** Where a Transformer is read, as shares of its depth: the mean of its tokens, and then its class token. */
const DEPTHS = { mean: [1 / 6, 1 / 3, 1 / 2], classToken: [7 / 12, 2 / 3, 3 / 4, 11 / 12] };

/** The blocks, counted from 0, after which a Transformer is read. The last is left to the head. */
function blocksRead({ depth, averaged }: Tokens): Record<keyof typeof DEPTHS, number[]> {
  const blocksAt = (shares: number[]): number[] =>
    distinct(shares.map((share) => Math.ceil(share * depth) - 1));
  const classToken = averaged ? [] : blocksAt(DEPTHS.classToken).filter((block) => block < depth - 1);
  return { mean: blocksAt(DEPTHS.mean), classToken };
}

/** How many of the layers treat training images like any others. A late block that has trained knows them. */
export function impartialLayers({ tokens }: Pick<Definition, "tokens">, frozenBlocks: number): number {
  if (!tokens) return MOST_MAPS;
  const { mean, classToken } = blocksRead(tokens);
  return mean.length + classToken.filter((block) => block < frozenBlocks).length;
}

/** The network's features, and a vector from each of the layers that are read: [images, channels] each. */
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
    const { mean, classToken } = blocksRead(definition.tokens);
    for (const block of mean) early.push(ops.mean(ops.fullPrecision(tokensAfter(block)), 1));
    for (const block of classToken)
      early.push(ops.mean(ops.fullPrecision(ops.slice(tokensAfter(block), 1, 0, 1)), 1));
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
