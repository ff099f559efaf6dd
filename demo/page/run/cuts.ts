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

/** A cut above every case, and then one at each case's probability, from the highest. None, if there is no ROC curve. */
export function cutsOf(cases: Case[], positive: number): Cut[] {
  const positives = cases.filter(({ label }) => label === positive).length;
  const negatives = cases.length - positives;
  if (positives === 0 || negatives === 0) return [];
  const levels = [...groupBy(cases, ({ probabilities }) => probabilities[positive])].sort(
    ([a], [b]) => b - a,
  );
  let [found, falseAlarms] = [0, 0];
  return [[Infinity, []] as const, ...levels].map(([threshold, tied]) => {
    for (const { label } of tied) {
      if (label === positive) found++;
      else falseAlarms++;
    }
    return { threshold, sensitivity: found / positives, specificity: 1 - falseAlarms / negatives };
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
