// How well one binned clue predicts a class on groups that it was not fitted to, and whether chance explains that.
import { Random } from "../../random.js";

export const FOLDS: number = 5;

/** The images of one class in one group. They count as one, and keep one label when the labels are shuffled. */
export interface Unit {
  label: number;
  fold: number;
  /** Each image's bin. */
  bins: number[];
}

export interface Binned {
  units: Unit[];
  binCount: number;
  /** Fits only whether a class lies towards the higher bins or the lower, and not a score for each bin. */
  isTrend: boolean;
}

/** Of the classes that are `judged`, the one that the clue tells best from the rest, and its AUC. */
export function bestClass(
  { units, binCount, isTrend }: Binned,
  judged: number[],
  labels: number[] = units.map(({ label }) => label),
): { label: number; auc: number } {
  // The weight in each fold and bin, of all classes and of each one that is judged.
  const all = new Float64Array(FOLDS * binCount);
  const ofClass = new Map(judged.map((label) => [label, new Float64Array(all.length)]));
  for (const [at, { fold, bins }] of units.entries()) {
    const own = ofClass.get(labels[at]);
    for (const bin of bins) {
      all[fold * binCount + bin] += 1 / bins.length;
      if (own) own[fold * binCount + bin] += 1 / bins.length;
    }
  }
  let best = { label: judged[0], auc: 0 };
  for (const [label, positives] of ofClass) {
    const negatives = all.map((weight, cell) => Math.max(0, weight - positives[cell]));
    const auc = weightedAuc(outOfFoldScores(positives, negatives, isTrend), positives, negatives);
    if (auc > best.auc) best = { label, auc };
  }
  return best;
}

/** Whether no more than this share of shuffles of the units' labels reach that AUC. */
export function beatsChance(binned: Binned, judged: number[], auc: number, level: number): boolean {
  const shuffles = Math.max(1000, Math.ceil(1 / level));
  // The true labels count as one of the shuffles.
  let allowed = Math.floor(level * (shuffles + 1)) - 1;
  const random = new Random("shortcuts", 0);
  const labels = binned.units.map(({ label }) => label);
  for (let done = 0; done < shuffles && allowed >= 0; done++)
    if (bestClass(binned, judged, random.shuffled(labels)).auc >= auc - 1e-9) allowed--;
  return allowed >= 0;
}

/** For each fold and bin, a score that is fitted on the other folds. */
function outOfFoldScores(positives: Float64Array, negatives: Float64Array, isTrend: boolean): number[] {
  const binCount = positives.length / FOLDS;
  const scores: number[] = [];
  for (let fold = 0; fold < FOLDS; fold++) {
    const [inClass, inRest] = [positives, negatives].map((weights) => sharesOutside(fold, weights, binCount));
    const slope = Math.sign(inClass.reduce((sum, share, bin) => sum + bin * (share - inRest[bin]), 0));
    for (let bin = 0; bin < binCount; bin++) {
      const both = inClass[bin] + inRest[bin];
      scores.push(isTrend ? slope * (bin - (binCount - 1) / 2) : both && (inClass[bin] - inRest[bin]) / both);
    }
  }
  return scores;
}

/** Each bin's share of the weight in the other folds. */
function sharesOutside(fold: number, weights: Float64Array, binCount: number): number[] {
  const sums = new Array<number>(binCount).fill(0);
  let total = 0;
  for (let cell = 0; cell < weights.length; cell++) {
    if (Math.floor(cell / binCount) === fold) continue;
    sums[cell % binCount] += weights[cell];
    total += weights[cell];
  }
  return sums.map((sum) => total && sum / total);
}

/** Ties count as half. */
function weightedAuc(scores: number[], positives: Float64Array, negatives: Float64Array): number {
  const order = [...scores.keys()].sort((a, b) => scores[a] - scores[b]);
  let [wins, positive, below] = [0, 0, 0];
  for (let at = 0; at < order.length;) {
    let [hits, misses] = [0, 0];
    for (const score = scores[order[at]]; at < order.length && scores[order[at]] === score; at++) {
      hits += positives[order[at]];
      misses += negatives[order[at]];
    }
    wins += hits * (below + misses / 2);
    positive += hits;
    below += misses;
  }
  return wins / (positive * below);
}
