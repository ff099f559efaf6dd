// The arithmetic of every metric. Cases are weighted, so that leaving a group out is only new weights.
import { distinct } from "../collections.js";
import { mean, sum, weightedMean, type Case } from "./cases.js";
import { CALIBRATION_BINS, calibrationBin } from "./curves.js";
import { logOf, mostLikely, predictedClass } from "./decision.js";

/** Of one class against the rest. Overall, each is its mean over the classes. */
export const CLASS_METRICS = ["sensitivity", "specificity", "precision", "npv", "f1", "auc"] as const;
export const METRICS = [
  "accuracy",
  "majorityBaseline",
  "balancedAccuracy",
  ...CLASS_METRICS,
  "calibrationError",
  "loss",
] as const;

export type ClassMetricName = (typeof CLASS_METRICS)[number];
export type MetricName = (typeof METRICS)[number];

/** As tables name them. */
export const METRIC_TITLES: Record<MetricName, string> = {
  accuracy: "accuracy",
  majorityBaseline: "majority baseline",
  balancedAccuracy: "balanced accuracy",
  sensitivity: "sensitivity",
  specificity: "specificity",
  precision: "precision",
  npv: "NPV",
  f1: "F1",
  auc: "AUC",
  calibrationError: "calibration error",
  loss: "loss",
};

/** A value for every metric, overall and for each class in order. */
export interface Scores<Value> extends Record<MetricName, Value> {
  perClass: Record<ClassMetricName, Value>[];
}

/** From a weight for each case to the scores. One that is undefined comes out as NaN. */
export type Scorer = (weights: Float64Array) => Scores<number>;

export function scorerOf(cases: Case[], classCount: number): Scorer {
  const zeros = (length: number): number[] => new Array<number>(length).fill(0);
  const outcomes = cases.map(({ label, probabilities, rule }) => {
    const likeliest = mostLikely(probabilities);
    const confidence = probabilities[likeliest];
    return {
      label,
      guess: predictedClass({ probabilities, rule }),
      bin: calibrationBin(confidence),
      overconfidence: confidence - Number(likeliest === label),
      loss: -logOf(probabilities[label]),
    };
  });
  const present = distinct(cases.map(({ label }) => label)).sort((a, b) => a - b);
  const areas = Array.from({ length: classCount }, (_, label) => areaUnderRoc(cases, label));

  return (weights) => {
    const [actual, predicted, hits] = [zeros(classCount), zeros(classCount), zeros(classCount)];
    const gaps = zeros(CALIBRATION_BINS);
    let totalLoss = 0;
    for (let at = 0; at < outcomes.length; at++) {
      const { label, guess, bin, overconfidence, loss } = outcomes[at];
      actual[label] += weights[at];
      predicted[guess] += weights[at];
      if (guess === label) hits[label] += weights[at];
      gaps[bin] += weights[at] * overconfidence;
      totalLoss += weights[at] * loss;
    }
    const total = sum(actual);
    const perClass = hits.map((truePositives, label) => {
      const trueNegatives = total - actual[label] - predicted[label] + truePositives;
      return {
        sensitivity: truePositives / actual[label],
        specificity: trueNegatives / (total - actual[label]),
        precision: truePositives / predicted[label],
        npv: trueNegatives / (total - predicted[label]),
        f1: (2 * truePositives) / (actual[label] + predicted[label]),
        auc: areas[label](weights),
      };
    });
    return {
      accuracy: sum(hits) / total,
      majorityBaseline: actual.reduce((a, b) => Math.max(a, b), 0) / total,
      balancedAccuracy: mean(present.map((label) => perClass[label].sensitivity)),
      ...tabulate(CLASS_METRICS, (name) => mean(perClass.map((each) => each[name]))),
      calibrationError: sum(gaps.map(Math.abs)) / total,
      loss: totalLoss / total,
      perClass,
    };
  };
}

/** The mean cross-entropy with a weight for each class, over the sum of the cases' weights, as in PyTorch. */
export function weightedLoss(cases: Case[], classWeights: number[]): number {
  const weights = Float64Array.from(cases, ({ label }) => classWeights[label]);
  return weightedMean(cases.map(({ label, probabilities }) => -logOf(probabilities[label])))(weights);
}

/** The chance that a positive scores above a negative, a tie counting half. It sorts only once. */
function areaUnderRoc(cases: Case[], label: number): (weights: Float64Array) => number {
  if (!cases.some((each) => each.label === label)) return () => NaN;
  const scores = cases.map(({ probabilities }) => probabilities[label]);
  const order = Int32Array.from(cases.keys()).sort((a, b) => scores[a] - scores[b]);
  const isPositive = order.map((at) => Number(cases[at].label === label));
  const endsTie = order.map((at, rank) => Number(scores[at] !== scores[order[rank + 1]]));
  return (weights) => {
    let [wins, positives, negatives, tiedPositives, tiedNegatives] = [0, 0, 0, 0, 0];
    for (let rank = 0; rank < order.length; rank++) {
      const weight = weights[order[rank]];
      tiedPositives += weight * isPositive[rank];
      tiedNegatives += weight * (1 - isPositive[rank]);
      if (!endsTie[rank]) continue;
      wins += tiedPositives * (negatives + tiedNegatives / 2);
      positives += tiedPositives;
      negatives += tiedNegatives;
      tiedPositives = tiedNegatives = 0;
    }
    return wins / (positives * negatives);
  };
}

/** Folds each metric's values, one from each table, into one. */
export function combineScores<From, To>(tables: Scores<From>[], combine: (values: From[]) => To): Scores<To> {
  return {
    ...tabulate(METRICS, (name) => combine(tables.map((table) => table[name]))),
    perClass: tables[0].perClass.map((_, label) =>
      tabulate(CLASS_METRICS, (name) => combine(tables.map(({ perClass }) => perClass[label][name]))),
    ),
  };
}

export function tabulate<Name extends string, Value>(
  names: readonly Name[],
  valueOf: (name: Name) => Value,
): Record<Name, Value> {
  return Object.fromEntries(names.map((name) => [name, valueOf(name)])) as Record<Name, Value>;
}
