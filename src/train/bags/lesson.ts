// What every pooling head learns from, and what it gives back.
import type { Bag } from "../../evaluate/bags/bag.js";
import { logSumExp } from "../../evaluate/logits.js";
import { ITEM_NORM, statisticsNames, type Pooling } from "../../models/pooling.js";
import type { Weights } from "../../nn/weights.js";
import type { Recipe } from "../recipe.js";

export interface LabelledBag {
  bag: Bag;
  label: number;
  /** Its class's weight in the loss. */
  weight: number;
  /** The inner fold that holds it out, from 1. It is 0 for all if they are too few to be cross-validated. */
  fold: number;
}

export interface Lesson {
  bags: LabelledBag[];
  classCount: number;
  recipe: Pick<Recipe, "epochs" | "lr" | "weightDecay" | "seed">;
  /** Called after each epoch. It throws to stop the training. */
  onEpoch?(this: void): void;
}

export interface TrainedHead {
  pooling: Pooling;
  weights: Weights;
  /** The learning rate and the mean cross-entropy of each epoch. */
  epochs: { lr: number; loss: number }[];
}

/** Falls along a cosine from `lr` at the start to 0 at the end. `done` is a share of the training. */
export function decayed(lr: number, done: number): number {
  return (lr * (1 + Math.cos(Math.PI * done))) / 2;
}

/** Each feature's mean and variance over the bags' items, with every bag counting the same whatever its size. */
export async function standardisationOf(bags: Bag[], norm: string = ITEM_NORM): Promise<Weights> {
  const [{ width }] = bags;
  const [sums, squares] = [new Float64Array(width), new Float64Array(width)];
  for (const { size, parts } of bags) {
    const share = 1 / (size * bags.length);
    for (const read of parts) {
      const part = await read();
      for (let start = 0; start < part.length; start += width) {
        for (let column = 0; column < width; column++) {
          const value = part[start + column];
          sums[column] += share * value;
          squares[column] += share * value * value;
        }
      }
    }
  }
  const variances = squares.map((square, column) => Math.max(0, square - sums[column] ** 2));
  return new Map(
    statisticsNames(norm).map((name, at) => [
      name,
      { shape: [width], values: Float32Array.from([sums, variances][at]) },
    ]),
  );
}

/** Each bag's cross-entropy, times its weight. */
export function lossesOf(bags: LabelledBag[], logits: number[][]): number[] {
  return bags.map(({ label, weight }, at) => weight * (logSumExp(logits[at]) - logits[at][label]));
}
