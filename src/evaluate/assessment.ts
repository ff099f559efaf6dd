// All that is said of one model's predictions of one set of samples.
import { groupingOf } from "../data/groups/grouping.js";
import { weightsOfClasses } from "../models/calibration.js";
import type { Decision } from "../models/stored.js";
import { calibrationOf, type Calibration } from "./calibration.js";
import { casesByGroup, groupCount, weightedMean, type GroupedCase } from "./cases.js";
import { isSure, predictedClass } from "./decision.js";
import { failuresOf } from "./failures.js";
import { shareInterval, type Estimate, type Interval } from "./intervals.js";
import { estimateScores, leavingOutGroups, supportOf } from "./jackknife.js";
import { computeMetrics, type Metrics } from "./metrics.js";
import { positiveOf } from "./operating-point.js";
import { combineScores, type ClassMetricName, type Scores } from "./scores.js";

export interface Estimates extends Metrics {
  groups: number;
  /** Set where the groups are mere files or runs of files, so that one patient may be in several. */
  grouping?: "unknown";
  /** Null for a metric that is undefined, or that rests on a single group. */
  intervals: Scores<Interval | null>;
}

/** By image, and under `byGroup` with each group as one case. */
export interface Assessment extends Estimates {
  byGroup: Estimates;
  calibration: Calibration;
  /** For a model with a positive class. */
  operatingPoint?: OperatingPoint;
  /** For a model that may answer "not sure". Every other metric counts all images, sure or not. */
  abstention?: Abstention;
  /** What the headline metrics could hide. */
  warnings: string[];
}

/** The positive class against the rest. */
export interface ClassEstimates extends Record<ClassMetricName, number | null> {
  intervals: Record<ClassMetricName, Interval | null>;
}

export interface OperatingPoint
  extends ClassEstimates, Pick<Decision, "temperature" | "rule" | "validation"> {
  /** Null where the likeliest of more than two classes wins. */
  threshold: number | null;
  positive: string;
  /** The mean of a group's images may have a threshold of its own. */
  byGroup: ClassEstimates & { threshold: number | null };
}

export interface Abstention {
  /** The share of images that were answered, and the accuracy on those. */
  coverage: number;
  accuracy: number | null;
  intervals: Record<"coverage" | "accuracy", Interval | null>;
}

export type Level = "byImage" | "byGroup";

export function assess(cases: GroupedCase[], classes: string[], decision?: Decision): Assessment {
  return assessWithReplicates(cases, classes, decision).assessment;
}

/** Also gives the jackknife's replicates, by which two models are compared. */
export function assessWithReplicates(
  cases: GroupedCase[],
  classes: string[],
  decision?: Decision,
): { assessment: Assessment } & Record<Level, Scores<Estimate>> {
  const groups = casesByGroup(cases);
  const byImage = estimateScores(cases, classes.length);
  const byGroup = groups.length === cases.length ? byImage : estimateScores(groups, classes.length);
  const levels = { ...estimatesOf(cases, classes, byImage), byGroup: estimatesOf(groups, classes, byGroup) };
  const assessment = {
    ...levels,
    calibration: calibrationOf(cases, classes.length),
    ...(decision?.positive !== undefined && { operatingPoint: operatingPointOf(levels, decision) }),
    ...(decision?.abstainBelow !== undefined && { abstention: abstentionOf(cases) }),
    warnings: failuresOf(levels, decision),
  };
  return { assessment, byImage, byGroup };
}

export function estimatesOf(
  cases: GroupedCase[],
  classes: string[],
  scores: Scores<Estimate> = estimateScores(cases, classes.length),
): Estimates {
  const intervals = combineScores([scores], ([{ interval }]) => interval);
  return {
    ...computeMetrics(cases, classes),
    groups: groupCount(cases),
    ...unknownGrouping(cases),
    intervals,
  };
}

export function unknownGrouping(cases: GroupedCase[]): Pick<Estimates, "grouping"> {
  return groupingOf(cases) === "unknown" ? { grouping: "unknown" } : {};
}

export function classEstimates({ classes, perClass, intervals }: Estimates, name: string): ClassEstimates {
  const label = classes.indexOf(name);
  return { ...perClass[label], intervals: intervals.perClass[label] };
}

export function operatingPointOf(
  levels: Estimates & { byGroup: Estimates },
  decision: Decision,
): OperatingPoint {
  const positive = positiveOf(decision, levels.classes)!;
  const {
    threshold = evenOdds(levels.classes, positive, decision),
    temperature,
    rule,
    validation,
  } = decision;
  const [byImage, byGroup] = [levels, levels.byGroup].map((level) => classEstimates(level, positive));
  const hasMeans = levels.byGroup.samples < levels.samples;
  const groupThreshold = (hasMeans ? decision.byGroup?.threshold : undefined) ?? threshold;
  return {
    threshold,
    ...byImage,
    positive,
    temperature,
    rule,
    validation,
    byGroup: { ...byGroup, threshold: groupThreshold },
  };
}

/** Between two classes, the probability from which `positive` is the answer where no threshold was set. */
function evenOdds(classes: string[], positive: string, decision: Decision): number | null {
  if (classes.length !== 2) return null;
  const weights = weightsOfClasses({ classes, decision }) ?? [1, 1];
  return weights[1 - classes.indexOf(positive)] / (weights[0] + weights[1]);
}

function abstentionOf(cases: GroupedCase[]): Abstention {
  const coverage = shareOf(cases, isSure);
  const accuracy = shareOf(cases.filter(isSure), (each) => predictedClass(each) === each.label);
  return {
    coverage: coverage.value,
    accuracy: Number.isNaN(accuracy.value) ? null : accuracy.value,
    intervals: { coverage: coverage.interval, accuracy: accuracy.interval },
  };
}

function shareOf(cases: GroupedCase[], test: (each: GroupedCase) => boolean): Estimate {
  const outcomes = weightedMean(cases.map((each) => Number(test(each))));
  const share = {
    value: outcomes(new Float64Array(cases.length).fill(1)),
    replicates: leavingOutGroups(cases, outcomes),
  };
  return { ...share, interval: groupCount(cases) > 1 ? shareInterval(share, supportOf(cases)) : null };
}
