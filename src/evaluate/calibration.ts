// Whether a class's probability means what it says. The calibration error looks only at the likeliest class.
import { mean, sum, weightedMean, type GroupedCase } from "./cases.js";
import { logOdds, sigmoid } from "./decision.js";
import { logInterval, studentInterval, type Interval } from "./intervals.js";
import { leavingOutGroups, supportOf } from "./jackknife.js";
import { tabulate } from "./scores.js";

export const CALIBRATION_METRICS = ["brier", "slope", "intercept"] as const;

export type CalibrationMetricName = (typeof CALIBRATION_METRICS)[number];

export interface CalibrationScores<Value> {
  /** Summed over the classes. With two classes it is either's own, as in scikit-learn. */
  brier: Value;
  perClass: Record<CalibrationMetricName, Value>[];
}

export interface Calibration extends CalibrationScores<number | null> {
  intervals: CalibrationScores<Interval | null>;
}

/** An outcome of 0 or 1, beside the log odds that the model gave it. */
type Observation = { outcome: number; odds: number };
type Line = [intercept: number, slope: number];

const MOST_NEWTON_STEPS = 100;

export function calibrationOf(cases: GroupedCase[], classCount: number): Calibration {
  const { least: groups } = supportOf(cases);
  const ones = new Float64Array(cases.length).fill(1);
  const estimate = (
    statistic: (weights: Float64Array) => number,
    intervalOf: typeof studentInterval,
  ): { value: number | null; interval: Interval | null } => {
    const value = statistic(ones);
    if (Number.isNaN(value)) return { value: null, interval: null };
    return { value, interval: intervalOf({ value, replicates: leavingOutGroups(cases, statistic) }, groups) };
  };
  const upTo =
    (worst: number): typeof logInterval =>
    (...given) => {
      const interval = logInterval(...given);
      return interval && [interval[0], Math.min(interval[1], worst)];
    };
  const squaredError = ({ label, probabilities }: GroupedCase, of: number): number =>
    (probabilities[of] - Number(label === of)) ** 2;

  const labels = [...Array(classCount).keys()];
  const present = new Set(cases.map(({ label }) => label));
  const perClass = labels.map((label) => {
    if (!present.has(label)) return tabulate(CALIBRATION_METRICS, () => ({ value: null, interval: null }));
    const observations = cases.map((each) => ({
      outcome: Number(each.label === label),
      odds: logOdds(each.probabilities, label),
    }));
    return {
      brier: estimate(weightedMean(cases.map((each) => squaredError(each, label))), upTo(1)),
      slope: estimate(coefficientOf(observations, "slope"), studentInterval),
      intercept: estimate(coefficientOf(observations, "intercept"), studentInterval),
    };
  });
  const overClasses = classCount === 2 ? mean : sum;
  const errors = cases.map((each) => overClasses(labels.map((label) => squaredError(each, label))));
  const brier = estimate(weightedMean(errors), upTo(classCount === 2 ? 1 : 2));
  const scores = <Key extends "value" | "interval">(key: Key): CalibrationScores<(typeof brier)[Key]> => ({
    brier: brier[key],
    perClass: perClass.map((each) => tabulate(CALIBRATION_METRICS, (name) => each[name][key])),
  });
  return { ...scores("value"), intervals: scores("interval") };
}

/** Of a logistic regression of the outcome on the log odds. For the intercept, the slope is held at 1. */
function coefficientOf(all: Observation[], name: "slope" | "intercept"): (weights: Float64Array) => number {
  const free = name === "slope";
  const whole = fitLine(all, [0, Number(!free)], free);
  return (weights) => {
    const kept = all.filter((_, at) => weights[at] > 0);
    return (whole && fitLine(kept, whole, free)?.[Number(free)]) ?? NaN;
  };
}

/** Newton's method. There is no best line if an outcome is missing, or if the odds part the two cleanly. */
function fitLine(observations: Observation[], start: Line, freeSlope: boolean): Line | undefined {
  const [lowest, highest] = [
    [Infinity, Infinity],
    [-Infinity, -Infinity],
  ];
  for (const { outcome, odds } of observations) {
    lowest[outcome] = Math.min(lowest[outcome], odds);
    highest[outcome] = Math.max(highest[outcome], odds);
  }
  if (lowest.includes(Infinity)) return undefined;
  if (freeSlope && (lowest[1] >= highest[0] || lowest[0] >= highest[1])) return undefined;

  let [intercept, slope] = start;
  let longest = 1;
  let previous: Line = [0, 0];
  for (let steps = 0; steps < MOST_NEWTON_STEPS; steps++) {
    const step = newtonStep(observations, [intercept, slope], freeSlope);
    const length = Math.hypot(...step);
    if (length < 1e-7) return [intercept + step[0], slope + step[1]];
    // Far from the answer a full step overshoots, so the limit halves at each turn back.
    longest *= step[0] * previous[0] + step[1] * previous[1] < 0 ? 0.5 : 1.2;
    const scale = Math.min(1, longest / length);
    [intercept, slope, previous] = [intercept + scale * step[0], slope + scale * step[1], step];
  }
  return undefined;
}

function newtonStep(observations: Observation[], [intercept, slope]: Line, freeSlope: boolean): Line {
  let [gap, gapByOdds, spread, spreadByOdds, spreadBySquares] = [0, 0, 0, 0, 0];
  for (const { outcome, odds } of observations) {
    const probability = sigmoid(intercept + slope * odds);
    const variance = Math.max(probability * (1 - probability), 1e-20);
    gap += outcome - probability;
    gapByOdds += (outcome - probability) * odds;
    spread += variance;
    spreadByOdds += variance * odds;
    spreadBySquares += variance * odds ** 2;
  }
  if (!freeSlope) return [gap / spread, 0];
  const determinant = spread * spreadBySquares - spreadByOdds ** 2;
  return [
    (spreadBySquares * gap - spreadByOdds * gapByOdds) / determinant,
    (spread * gapByOdds - spreadByOdds * gap) / determinant,
  ];
}
