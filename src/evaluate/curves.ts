// The points of ROC, calibration and coverage plots.
import { groupBy } from "../collections.js";
import { mean, type Case } from "./cases.js";
import { certaintyOf, mostLikely, predictedClass } from "./decision.js";

export interface RocPoint {
  falsePositiveRate: number;
  truePositiveRate: number;
}

/** The cases whose probability fell in one bin: its mean, and how often it came true. */
export interface CalibrationPoint {
  confidence: number;
  accuracy: number;
  samples: number;
}

/** The accuracy on the share of the cases that the model is surest of. */
export interface CoveragePoint {
  coverage: number;
  accuracy: number;
}

export interface Curves {
  /** Each class against the rest, from (0, 0) to (1, 1). Empty for a class that has no AUC. */
  roc: RocPoint[][];
  /** Of the likeliest class: the bins that hold cases, by rising confidence. */
  calibration: CalibrationPoint[];
  /** The same of each class's own probability. */
  classCalibration: CalibrationPoint[][];
  /** By rising coverage, up to all cases. */
  coverage: CoveragePoint[];
}

export const CALIBRATION_BINS = 10;
const COVERAGE_STEPS = 100;

export function curvesOf(cases: Case[], classes: string[]): Curves {
  return {
    roc: classes.map((_, label) => rocCurve(cases, label)),
    calibration: calibrationCurve(cases, ({ probabilities }) => mostLikely(probabilities)),
    classCalibration: classes.map((_, label) => calibrationCurve(cases, () => label)),
    coverage: coverageCurve(cases),
  };
}

/** Bins are of equal width, and hold their upper edge. */
export function calibrationBin(confidence: number): number {
  return Math.min(Math.max(Math.ceil(confidence * CALIBRATION_BINS), 1), CALIBRATION_BINS) - 1;
}

function rocCurve(cases: Case[], label: number): RocPoint[] {
  const positives = cases.filter((each) => each.label === label).length;
  const negatives = cases.length - positives;
  if (positives === 0 || negatives === 0) return [];

  const levels = [...groupBy(cases, ({ probabilities }) => probabilities[label])].sort(([a], [b]) => b - a);
  const points = [{ falsePositiveRate: 0, truePositiveRate: 0 }];
  let [hits, flagged] = [0, 0];
  for (const [, tied] of levels) {
    hits += tied.filter((each) => each.label === label).length;
    flagged += tied.length;
    points.push({ falsePositiveRate: (flagged - hits) / negatives, truePositiveRate: hits / positives });
  }
  // A point inside a level or upright stretch draws nothing.
  return points.filter((_, at) => {
    const [before, after] = [points[at - 1], points[at + 1]];
    if (!before || !after) return true;
    return (
      before.falsePositiveRate !== after.falsePositiveRate &&
      before.truePositiveRate !== after.truePositiveRate
    );
  });
}

function calibrationCurve(cases: Case[], classOf: (each: Case) => number): CalibrationPoint[] {
  const confidenceOf = (each: Case): number => each.probabilities[classOf(each)];
  return [...groupBy(cases, (each) => calibrationBin(confidenceOf(each)))]
    .sort(([a], [b]) => a - b)
    .map(([, members]) => ({
      confidence: mean(members.map(confidenceOf)),
      accuracy: mean(members.map((each) => Number(classOf(each) === each.label))),
      samples: members.length,
    }));
}

function coverageCurve(cases: Case[]): CoveragePoint[] {
  const points = new Map<number, CoveragePoint>();
  let [answered, right] = [0, 0];
  for (const [, tied] of [...groupBy(cases, certaintyOf)].sort(([a], [b]) => b - a)) {
    answered += tied.length;
    right += tied.filter((each) => predictedClass(each) === each.label).length;
    const coverage = answered / cases.length;
    points.set(Math.ceil(coverage * COVERAGE_STEPS), { coverage, accuracy: right / answered });
  }
  return [...points.values()];
}
