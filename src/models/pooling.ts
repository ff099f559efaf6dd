// The heads that turn a bag of items' features into one case's logits.
//
//   z = (f − mean) / deviation            for each item's features f
//   mean, max:   logits = C pool(z)
//   attention:   h = dropout(ReLU(W z))
//                a = softmax over the bag of wᵀ(tanh(V h) ⊙ sigmoid(U h))      (Ilse et al. 2018, gated)
//                logits = C Σ a h
import * as ops from "../autograd/ops/index.js";
import type { BagPooling } from "../autograd/ops/pool-bags.js";
import { Tensor } from "../autograd/tensor.js";
import type { Parameters } from "../nn/parameters.js";

export const POOLINGS = ["mean", "max", "attention"] as const;

export type PoolingKind = (typeof POOLINGS)[number];

/** How a model answers for a bag. The head's tensors lie among the model's own, under `POOLING_PREFIX`. */
export interface Pooling {
  kind: PoolingKind;
  /** Of a mean's or a maximum's head: the factor of half its squared weights in the loss. */
  penalty?: number;
  /** Set if each of its cases was a folder: how far below that the files lay. New folders are read alike. */
  folderDepth?: number;
}

export const POOLING_PREFIX = "pooling.";
export const [FEATURE_MEAN, FEATURE_VARIANCE] = ["pooling.norm.running_mean", "pooling.norm.running_var"];
export const CLASSIFIER = "pooling.classifier";
export const ATTENTION = { hidden: 64, gate: 32, dropout: 0.25 };

/** What is pooled, and how. */
export interface Embedded {
  /** [items, width] */
  values: Tensor;
  pooling: BagPooling;
}

/** The shapes of a head's tensors, for items of `width` features. */
export function poolingShapes(kind: PoolingKind, width: number, classCount: number): Map<string, number[]> {
  const { hidden, gate } = ATTENTION;
  const layers: [name: string, outputs: number, inputs: number][] =
    kind === "attention"
      ? [
          ["pooling.project", hidden, width],
          ["pooling.attend", gate, hidden],
          ["pooling.gate", gate, hidden],
          ["pooling.score", 1, gate],
          [CLASSIFIER, classCount, hidden],
        ]
      : [[CLASSIFIER, classCount, width]];
  return new Map([
    [FEATURE_MEAN, [width]],
    [FEATURE_VARIANCE, [width]],
    ...layers.flatMap(([name, outputs, inputs]): [string, number[]][] => [
      [`${name}.weight`, [outputs, inputs]],
      [`${name}.bias`, [outputs]],
    ]),
  ]);
}

export function standardised(parameters: Parameters, features: Tensor): Tensor {
  const [weight, bias] = [1, 0].map((value) =>
    Tensor.from(features.device, [features.columns], new Float32Array(features.columns).fill(value)),
  );
  const [runningMean, runningVariance] = [FEATURE_MEAN, FEATURE_VARIANCE].map((name) => parameters.get(name));
  return ops.batchNorm(features, { weight, bias, runningMean, runningVariance });
}

/** All that a head does to each item alone. `keys` are each item's random bits, and are given only in training. */
export function embedItems(
  kind: PoolingKind,
  parameters: Parameters,
  features: Tensor,
  keys?: Tensor,
): Embedded {
  const standard = standardised(parameters, features);
  if (kind !== "attention") return { values: standard, pooling: { kind } };
  const layer = (name: string, x: Tensor): Tensor => ops.linear(x, parameters.layer(POOLING_PREFIX + name));
  const projected = ops.relu(layer("project", standard));
  const h = keys ? ops.dropout(projected, { rate: ATTENTION.dropout, keys }) : projected;
  const scores = layer("score", ops.multiply(ops.tanh(layer("attend", h)), ops.sigmoid(layer("gate", h))));
  return { values: h, pooling: { scores } };
}

/** From bags' pooled values, or single items', to their logits. */
export function classify(parameters: Parameters, values: Tensor): Tensor {
  return ops.linear(values, parameters.layer(CLASSIFIER));
}
