import { crossEntropy, slice, sum } from "../../autograd/ops/index.js";
import type { Tensor } from "../../autograd/tensor.js";
import type { Modality } from "../../data/dataset.js";
import type { Definition } from "../../models/definition.js";
import type { DevicePass, Network } from "../../models/network.js";
import type { Layers } from "../../nn/layers.js";
import type { Module } from "../../nn/module.js";
import type { Value } from "../../nn/ops.js";
import type { Adversary } from "../adversary.js";
import type { Recipe } from "../recipe.js";

export type Terms = Record<string, Tensor>;

/** A training method: what the network is trained to lower, and how to say so. */
export interface Objective {
  /** The keys of its loss terms in logs and checkpoints. The loss is their sum. */
  terms: readonly string[];
  /** Whether it reads each sample's paired image too. */
  needsPairs?: boolean;
  /** Whether it reads a Transformer's tokens, and so suits only one whose head reads its class token. */
  needsTokens?: boolean;
  /** Throws an InputError if the recipe does not suit the model. */
  check?(recipe: Recipe, model: Definition): void;
  /** Layers that only training uses. Their names start with `objective.`, so saved models leave them out. */
  modules?(model: Definition): Module[];
  /** Plain classifiers that are trained first and then frozen: each one's name, and the images that it reads. */
  teachers?: Record<string, Modality>;
  /** The layers of a network that reads the last feature map and trains against the model. */
  adversary?(layers: Layers, map: Value, model: Definition): Value;
  /** Terms that do not apply to this batch are left out. */
  loss(network: Network, batch: Batch, recipe: Recipe): Terms;
  /** The maps that its local term aligns, with no dropout: [images, patches], each summing to 1. */
  maps?(this: void, network: Network, images: Tensor, recipe: Recipe): Tensor;
  /** What its name stands for, to follow "In training, NAME". */
  summary: string;
  /** Its clause in a report's Methods. */
  methods(recipe: Recipe, model: Definition): string;
}

/** The other networks that an objective asked for. */
export interface Companions {
  teachers?: Record<string, Network>;
  adversary?: Adversary;
}

/** Both modalities as one batch: the samples' images, those with a pair first, and then the paired images. */
export interface Batch extends Companions {
  images: Tensor;
  /** A class and a dropout key for each of those images. */
  labels: Tensor;
  keys: Tensor;
  samples: number;
  pairs: number;
  /** What each term is divided by: the size of the whole batch, of which this may be a micro-batch. */
  divisor: number;
  classWeights?: Tensor;
  labelSmoothing?: number;
}

/** The batch without its paired images. */
export function ownImages(batch: Batch): Batch {
  const { images, labels, keys, samples } = batch;
  return {
    ...batch,
    images: slice(images, 0, 0, samples),
    labels: labels.view([samples]),
    keys: keys.view([samples]),
    pairs: 0,
  };
}

export function pairedImages({ images, samples }: Batch): Tensor {
  return slice(images, 0, samples);
}

/** A forward pass in training, with the recipe's dropout. */
export function passOf({ keys }: Batch, { encoderDropout, headDropout }: Recipe): DevicePass {
  return { keys, encoderDropout, headDropout };
}

/** The mean cross-entropy of the samples' own images and, if there are any, of their paired images. */
export function crossEntropies(logits: Tensor, batch: Batch): Terms {
  const each = crossEntropy(logits, batch.labels, batch.classWeights, batch.labelSmoothing);
  const mean = (rows: Tensor): Tensor => sum(rows, 0, 1 / batch.divisor);
  if (batch.pairs === 0) return { image: mean(each) };
  return { image: mean(slice(each, 0, 0, batch.samples)), paired: mean(slice(each, 0, batch.samples)) };
}
