import { groupBy } from "../../../src/collections.js";
import type { Case } from "../../../src/evaluate/cases.js";

export interface Rates {
  sensitivity: number;
  specificity: number;
}

/** What calling every case with this probability or more positive would give. */
export interface Cut extends Rates {
  threshold: number;
}

/** A cut at each case's probability, from the lowest, and one above them all. None, if there is no ROC curve. */
export function cutsOf(cases: Case[], positive: number): Cut[] {
  const positives = cases.filter(({ label }) => label === positive).length;
  const negatives = cases.length - positives;
  if (positives === 0 || negatives === 0) return [];
  const levels = [...groupBy(cases, ({ probabilities }) => probabilities[positive])].sort(
    ([a], [b]) => a - b,
  );
  let [missed, cleared] = [0, 0];
  return [...levels, [Infinity, []] as const].map(([threshold, tied]) => {
    const cut = { threshold, sensitivity: 1 - missed / positives, specificity: cleared / negatives };
    for (const { label } of tied) {
      if (label === positive) missed++;
      else cleared++;
    }
    return cut;
  });
}

/** The index of the cut that lies nearest to a point on the ROC plot. */
export function nearestCut(cuts: Cut[], { sensitivity, specificity }: Rates): number {
  const distances = cuts.map((cut) =>
    Math.hypot(cut.sensitivity - sensitivity, cut.specificity - specificity),
  );
  return distances.reduce((best, distance, at) => (distance < distances[best] ? at : best), 0);
}

export function ratesOf(confusion: number[][], positive: number): Rates {
  const total = (rows: number[][]): number => rows.flat().reduce((a, b) => a + b, 0);
  const others = confusion.filter((_, label) => label !== positive);
  return {
    sensitivity: confusion[positive][positive] / total([confusion[positive]]),
    specificity: 1 - total(others.map((row) => [row[positive]])) / total(others),
  };
}
