// What a trained pooling head says of bags, and how much of that each item gave.
import { Tensor } from "../../autograd/tensor.js";
import type { Device } from "../../gpu/device.js";
import {
  CLASSIFIER,
  classify,
  embedItems,
  POOLED_NORM,
  POOLING_PREFIX,
  standardised,
  statisticsNames,
  type PoolingKind,
} from "../../models/pooling.js";
import { Parameters } from "../../nn/parameters.js";
import type { Weights } from "../../nn/weights.js";
import type { Bag } from "./bag.js";
import { addedToMeanAndVariance, filledWith, meansAndVariances } from "./mean-variance.js";
import { poolInParts, rowsOf } from "./pool-in-parts.js";

export interface Head {
  kind: PoolingKind;
  /** Its tensors, perhaps among an encoder's. */
  weights: Weights;
}

export interface BagAnswer {
  logits: number[];
  /** What the head's last layer read. */
  vector: number[];
  /** Each item's share of the bag, where the head has attention. */
  attention?: Float64Array;
  /** What each item adds to this class's logit, beyond the mean of what it adds to the other classes'. */
  evidenceFor(label: number): Promise<number[]>;
}

export async function answerBags(device: Device, head: Head, bags: Bag[]): Promise<BagAnswer[]> {
  if (bags.length === 0) return [];
  const { kind } = head;
  const weights = new Map([...head.weights].filter(([name]) => name.startsWith(POOLING_PREFIX)));
  const parameters = new Parameters(device, weights, { frozen: () => true });
  try {
    const { vectors, shares, addedBy } = await (kind === "mean-variance"
      ? poolWithVariances(device, parameters, weights, bags)
      : poolEmbedded(device, parameters, { kind, weights }, bags));
    const logits = await device.scope(() =>
      classify(parameters, Tensor.from(device, [bags.length, vectors.length / bags.length], vectors)).read(),
    );
    const [logitRows, vectorRows] = [logits, vectors].map((values) => rowsOf(values, bags.length));
    return bags.map((_, at) => ({
      logits: logitRows[at],
      vector: vectorRows[at],
      ...(kind === "attention" && { attention: shares![at] }),
      evidenceFor: async (label) => (await addedBy(at)).map((own) => marginOf(own, label)),
    }));
  } finally {
    parameters.dispose();
  }
}

interface Pooled {
  /** What the head's last layer reads, a row for each bag. */
  vectors: Float32Array;
  shares?: Float64Array[];
  /** What each item of that bag adds to each logit. */
  addedBy(this: void, bag: number): Promise<number[][]>;
}

async function poolEmbedded(
  device: Device,
  parameters: Parameters,
  { kind, weights }: Head & { kind: Exclude<PoolingKind, "mean-variance"> },
  bags: Bag[],
): Promise<Pooled> {
  const [factors, biases] = ["weight", "bias"].map((name) => weights.get(`${CLASSIFIER}.${name}`)!.values);
  const { vectors, shares, perItem } = await poolInParts(device, bags, kind, (features) => {
    const embedded = embedItems(kind, parameters, features);
    return { ...embedded, perItem: classify(parameters, embedded.values) };
  });
  const addedBy = async (at: number): Promise<number[][]> =>
    kind === "max"
      ? addedByPeaks(bags[at], vectors.subarray(at * bags[at].width), factors)
      : rowsOf(perItem[at], bags[at].size).map((own, item) =>
          own.map((logit, each) => shares[at][item] * (logit - biases[each])),
        );
  return { vectors, shares, addedBy };
}

async function poolWithVariances(
  device: Device,
  parameters: Parameters,
  weights: Weights,
  bags: Bag[],
): Promise<Pooled> {
  const usual = weights.get(statisticsNames(POOLED_NORM)[0])!.values;
  const plain = filledWith(usual, await meansAndVariances(device, parameters, bags));
  return {
    vectors: await device.scope(() =>
      standardised(parameters, Tensor.from(device, [bags.length, usual.length], plain), POOLED_NORM).read(),
    ),
    addedBy: (at) => addedToMeanAndVariance(bags[at], plain.subarray(at * usual.length), weights),
  };
}

/** Under a maximum, each feature's whole term in the logits goes to the item that has the most of that feature. */
async function addedByPeaks(
  { size, width, parts }: Bag,
  vector: Float32Array,
  weight: Float32Array,
): Promise<number[][]> {
  const [peaks, holders] = [new Float32Array(width).fill(-Infinity), new Uint32Array(width)];
  let item = 0;
  for (const read of parts) {
    const part = await read();
    for (let start = 0; start < part.length; start += width, item++) {
      for (let column = 0; column < width; column++) {
        if (part[start + column] <= peaks[column]) continue;
        peaks[column] = part[start + column];
        holders[column] = item;
      }
    }
  }
  const added = Array.from({ length: size }, () => new Array<number>(weight.length / width).fill(0));
  weight.forEach((factor, at) => {
    added[holders[at % width]][Math.floor(at / width)] += factor * vector[at % width];
  });
  return added;
}

function marginOf(logits: number[], label: number): number {
  const others = logits.reduce((total, logit) => total + logit, -logits[label]);
  return logits[label] - others / (logits.length - 1);
}
