import { quoted } from "../data/phrases.js";

export interface Metrics {
  samples: number;
  accuracy: number;
  /** ROC AUC, one class against the rest, averaged over the classes. */
  auc: number | null;
  /** Mean cross-entropy. */
  loss: number;
  classes: string[];
  /** A row for each true class, and a column for each predicted one. */
  confusion: number[][];
  /** For each metric that is null, why. */
  undefinedBecause: { auc?: string };
}

/** The smallest normal f32. Below it, a probability from the GPU says nothing more. */
const SMALLEST_PROBABILITY = 2 ** -126;

export function mostLikely(probabilities: number[]): number {
  return probabilities.reduce((best, value, index) => (value > probabilities[best] ? index : best), 0);
}

export function computeMetrics(labels: number[], probabilities: number[][], classes: string[]): Metrics {
  const confusion = classes.map(() => classes.map(() => 0));
  labels.forEach((label, sample) => confusion[label][mostLikely(probabilities[sample])]++);
  const present = new Set(labels);
  const absent = classes.filter((_, index) => !present.has(index));
  const aucOf = (_: string, index: number): number =>
    areaUnderRoc(
      probabilities.map((row) => row[index]),
      labels.map((label) => label === index),
    );

  const undefinedBecause: Metrics["undefinedBecause"] = {};
  if (absent.length > 0)
    undefinedBecause.auc = `the data has no sample of ${absent.slice(0, 5).map(quoted).join(" or ")}`;
  else if (classes.length < 2) undefinedBecause.auc = "the model has only one class";
  return {
    samples: labels.length,
    accuracy: confusion.reduce((sum, row, index) => sum + row[index], 0) / labels.length,
    auc: undefinedBecause.auc ? null : mean(classes.map(aucOf)),
    loss: mean(
      labels.map((label, sample) => -Math.log(Math.max(probabilities[sample][label], SMALLEST_PROBABILITY))),
    ),
    classes,
    confusion,
    undefinedBecause,
  };
}

/** The chance that a positive scores above a negative, a tie counting half. */
function areaUnderRoc(scores: number[], positive: boolean[]): number {
  const levels = new Map<number, { positives: number; negatives: number }>();
  scores.forEach((score, sample) => {
    const level = levels.get(score) ?? { positives: 0, negatives: 0 };
    level[positive[sample] ? "positives" : "negatives"]++;
    levels.set(score, level);
  });
  let [wins, negativesBelow] = [0, 0];
  for (const [, { positives, negatives }] of [...levels].sort(([a], [b]) => a - b)) {
    wins += positives * (negativesBelow + negatives / 2);
    negativesBelow += negatives;
  }
  return wins / (negativesBelow * (scores.length - negativesBelow));
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
