// The heads that turn a bag of items' features into one case's logits.
//
//   z = (f − mean) / deviation              for each item's features f
//   mean, max:      logits = C pool(z)
//   mean-variance:  logits = C standardised(mean(z), variance(z))
//   attention:      h = dropout(ReLU(W z))
//                   a = softmax over the bag of wᵀ(tanh(V h) ⊙ sigmoid(U h))      (Ilse et al. 2018, gated)
//                   logits = C Σ a h
import * as ops from "../autograd/ops/index.js";
import type { BagPooling } from "../autograd/ops/pool-bags.js";
import { Tensor } from "../autograd/tensor.js";
import type { Parameters } from "../nn/parameters.js";

export const POOLINGS = ["mean", "mean-variance", "max", "attention"] as const;

export type PoolingKind = (typeof POOLINGS)[number];

/** How a model answers for a bag. The head's tensors lie among the model's own, under `POOLING_PREFIX`. */
export interface Pooling {
  kind: PoolingKind;
  /** Of a head without attention: the factor of half its squared weights in the loss. */
  penalty?: number;
  /** Set if each of its cases was a folder: how far below that the files lay. New folders are read alike. */
  folderDepth?: number;
}

export const POOLING_PREFIX = "pooling.";
/** What standardises each item's features and, in a head of means and variances, the bag's vector. */
export const [ITEM_NORM, POOLED_NORM] = ["pooling.norm", "pooling.pooled_norm"];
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
      : [[CLASSIFIER, classCount, pooledWidth(kind, width)]];
  const norms: [name: string, width: number][] = [[ITEM_NORM, width]];
  if (kind === "mean-variance") norms.push([POOLED_NORM, 2 * width]);
  return new Map([
    ...norms.flatMap(([norm, size]) =>
      statisticsNames(norm).map((name): [string, number[]] => [name, [size]]),
    ),
    ...layers.flatMap(([name, outputs, inputs]): [string, number[]][] => [
      [`${name}.weight`, [outputs, inputs]],
      [`${name}.bias`, [outputs]],
    ]),
  ]);
}

/** How many numbers the head's last layer reads. */
export function pooledWidth(kind: PoolingKind, width: number): number {
  return kind === "attention" ? ATTENTION.hidden : kind === "mean-variance" ? 2 * width : width;
}

export function statisticsNames(norm: string): [mean: string, variance: string] {
  return [`${norm}.running_mean`, `${norm}.running_var`];
}

export function standardised(parameters: Parameters, features: Tensor, norm: string): Tensor {
  const [weight, bias] = [1, 0].map((value) =>
    Tensor.from(features.device, [features.columns], new Float32Array(features.columns).fill(value)),
  );
  const [runningMean, runningVariance] = statisticsNames(norm).map((name) => parameters.get(name));
  return ops.batchNorm(features, { weight, bias, runningMean, runningVariance });
}

/** All that a head does to each item alone. `keys` are each item's random bits, and are given only in training. */
export function embedItems(
  kind: Exclude<PoolingKind, "mean-variance">,
  parameters: Parameters,
  features: Tensor,
  keys?: Tensor,
): Embedded {
  const standard = standardised(parameters, features, ITEM_NORM);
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
