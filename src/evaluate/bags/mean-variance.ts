// A bag's vector as each feature's mean and then its variance among the items. The variance says how alike they are,
// and a tumour's cells, being clones, are more alike than reactive ones.
import { DEFAULT_EPSILON } from "../../autograd/ops/batch-norm.js";
import { multiply } from "../../autograd/ops/index.js";
import type { Tensor } from "../../autograd/tensor.js";
import type { Device } from "../../gpu/device.js";
import {
  CLASSIFIER,
  ITEM_NORM,
  POOLED_NORM,
  standardised,
  statisticsNames,
  type Embedded,
} from "../../models/pooling.js";
import type { Parameters } from "../../nn/parameters.js";
import { joinValues, type Weights } from "../../nn/weights.js";
import type { Bag } from "./bag.js";
import { poolInParts } from "./pool-in-parts.js";

/**
 * [bags, 2 × width]. The variance is the unbiased one, which does not tell a bag's size. A lone item has none, and
 * gets NaN.
 */
export async function meansAndVariances(
  device: Device,
  parameters: Parameters,
  bags: Bag[],
): Promise<Float32Array> {
  const meanOf = async (term: (z: Tensor) => Tensor): Promise<Float32Array> => {
    const embed = (features: Tensor): Embedded => ({
      values: term(standardised(parameters, features, ITEM_NORM)),
      pooling: { kind: "mean" },
    });
    return (await poolInParts(device, bags, "mean", embed)).vectors;
  };
  const [means, squares] = [await meanOf((z) => z), await meanOf((z) => multiply(z, z))];
  return joinValues(
    bags.flatMap(({ size, width }, at) => {
      const [own, ownSquares] = [means, squares].map((all) => all.subarray(at * width, (at + 1) * width));
      const correction = size > 1 ? size / (size - 1) : NaN;
      return [own, ownSquares.map((square, column) => correction * (square - own[column] ** 2))];
    }),
  );
}

/** Each column's mean over the bags that have a value there, or else 0. */
export function usualValues(vectors: Float32Array, width: number): Float32Array {
  const [sums, counts] = [new Float64Array(width), new Uint32Array(width)];
  vectors.forEach((value, at) => {
    if (Number.isNaN(value)) return;
    sums[at % width] += value;
    counts[at % width]++;
  });
  return Float32Array.from(sums, (sum, column) => sum / Math.max(counts[column], 1));
}

export function filledWith(usual: Float32Array, vectors: Float32Array): Float32Array {
  return vectors.map((value, at) => (Number.isNaN(value) ? usual[at % usual.length] : value));
}

/** What each item adds to each logit: its share of the means, and of the variances by its distance from the means. */
export async function addedToMeanAndVariance(
  { size, width, parts }: Bag,
  means: Float32Array,
  weights: Weights,
): Promise<number[][]> {
  const [standardItem, standardPooled] = [ITEM_NORM, POOLED_NORM].map((norm) => {
    const [centres, variances] = statisticsNames(norm).map((name) => weights.get(name)!.values);
    return (value: number, column: number): number =>
      (value - centres[column]) / Math.sqrt(variances[column] + DEFAULT_EPSILON);
  });
  const { shape, values: factors } = weights.get(`${CLASSIFIER}.weight`)!;
  const added: number[][] = [];
  for (const read of parts) {
    const part = await read();
    for (let start = 0; start < part.length; start += width) {
      const logits = new Array<number>(shape[0]).fill(0);
      for (let column = 0; column < width; column++) {
        const z = standardItem(part[start + column], column);
        const mean = standardPooled(z, column);
        const variance =
          size > 1 ? standardPooled(((z - means[column]) ** 2 * size) / (size - 1), width + column) : 0;
        for (let label = 0, at = column; label < logits.length; label++, at += 2 * width)
          logits[label] += (factors[at] * mean + factors[at + width] * variance) / size;
      }
      added.push(logits);
    }
  }
  return added;
}
