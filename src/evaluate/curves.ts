// The points of ROC and calibration plots.
import { groupBy } from "../collections.js";
import { mean, mostLikely, type Case } from "./cases.js";

export interface RocPoint {
  falsePositiveRate: number;
  truePositiveRate: number;
}

/** The cases whose confidence, the probability of the predicted class, fell in one bin. */
export interface CalibrationPoint {
  confidence: number;
  accuracy: number;
  samples: number;
}

export interface Curves {
  /** Each class against the rest, from (0, 0) to (1, 1). Empty for a class that has no AUC. */
  roc: RocPoint[][];
  /** The bins that hold cases, by rising confidence. */
  calibration: CalibrationPoint[];
}

export const CALIBRATION_BINS = 10;

export function curvesOf(cases: Case[], classes: string[]): Curves {
  return { roc: classes.map((_, label) => rocCurve(cases, label)), calibration: calibrationCurve(cases) };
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

function calibrationCurve(cases: Case[]): CalibrationPoint[] {
  const confidenceOf = ({ probabilities }: Case): number => probabilities[mostLikely(probabilities)];
  return [...groupBy(cases, (each) => calibrationBin(confidenceOf(each)))]
    .sort(([a], [b]) => a - b)
    .map(([, members]) => ({
      confidence: mean(members.map(confidenceOf)),
      accuracy: mean(members.map(({ label, probabilities }) => Number(mostLikely(probabilities) === label))),
      samples: members.length,
    }));
}
