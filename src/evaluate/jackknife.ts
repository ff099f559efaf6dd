// Metrics with their intervals. Images of one group are not independent, so whole groups are left out.
import { countsOf, distinct } from "../collections.js";
import { byCodePoint } from "../data/labels.js";
import { sum, type GroupedCase } from "./cases.js";
import { predictedClass } from "./decision.js";
import {
  logInterval,
  shareInterval,
  studentInterval,
  type Estimate,
  type Interval,
  type Jackknifed,
  type Support,
} from "./intervals.js";
import {
  CLASS_METRICS,
  combineScores,
  scorerOf,
  tabulate,
  type ClassMetricName,
  type Scorer,
  type Scores,
} from "./scores.js";

/** With more groups than this, several are left out at a time. */
const MOST_REPLICATES = 500;

/** A statistic with each group weighted 0 in turn. The order follows the groups' names, so two are paired. */
export function leavingOutGroups<Result>(
  cases: GroupedCase[],
  statistic: (weights: Float64Array) => Result,
): Result[] {
  const names = distinct(cases.map(({ group }) => group)).sort(byCodePoint);
  const turnOf = new Map(names.map((name, index) => [name, index % MOST_REPLICATES]));
  const turns = cases.map(({ group }) => turnOf.get(group)!);
  const weights = new Float64Array(cases.length);
  return Array.from({ length: Math.min(names.length, MOST_REPLICATES) }, (_, turn) => {
    for (let at = 0; at < turns.length; at++) weights[at] = Number(turns[at] !== turn);
    return statistic(weights);
  });
}

export function supportOf(cases: GroupedCase[]): Support {
  const sizes = [...countsOf(cases.map(({ group }) => group)).values()];
  // Kish's effective size, which is the number of groups when they are equally large.
  return { least: cases.length ** 2 / sum(sizes.map((size) => size ** 2)), most: cases.length };
}

/** What is undefined, or rests on a single group, has no interval. */
export function estimateScores(
  cases: GroupedCase[],
  classCount: number,
  score: Scorer = scorerOf(cases, classCount),
): Scores<Estimate> {
  const scores = combineScores(
    [score(new Float64Array(cases.length).fill(1)), ...leavingOutGroups(cases, score)],
    ([value, ...replicates]): Jackknifed => ({ value, replicates }),
  );
  const all = supportOf(cases);
  const predicted = cases.map(predictedClass);
  const supports = scores.perClass.map((_, label) => classSupports(cases, predicted, label));
  const estimate = (score: Jackknifed, intervalOf: () => Interval | null, groups = all.least): Estimate => ({
    ...score,
    interval: groups > 1 && !Number.isNaN(score.value) ? intervalOf() : null,
  });
  const share = (score: Jackknifed, support: Support, groups?: number): Estimate =>
    estimate(score, () => shareInterval(score, support), groups);
  const overClasses = (name: ClassMetricName): Support => {
    const { least, most } = supportOfMean(supports.map((each) => each[name]));
    // Each pair of classes enters two of the AUCs.
    const repeats = name === "auc" ? 2 : 1;
    return { least: Math.min(least / repeats, all.least), most: most / repeats };
  };

  return {
    accuracy: share(scores.accuracy, all),
    majorityBaseline: share(scores.majorityBaseline, all),
    balancedAccuracy: share(scores.balancedAccuracy, overClasses("sensitivity")),
    ...tabulate(CLASS_METRICS, (name) => share(scores[name], overClasses(name))),
    calibrationError: estimate(scores.calibrationError, () => {
      const interval = studentInterval(scores.calibrationError, all.least);
      return interval && [Math.max(interval[0], 0), Math.min(interval[1], 1)];
    }),
    loss: estimate(scores.loss, () => logInterval(scores.loss, all.least)),
    perClass: scores.perClass.map((own, label) =>
      tabulate(CLASS_METRICS, (name) =>
        share(own[name], supports[label][name], supports[label].sensitivity.least),
      ),
    ),
  };
}

/** The cases in the denominator of each metric of one class. */
function classSupports(
  cases: GroupedCase[],
  predicted: number[],
  label: number,
): Record<ClassMetricName, Support> {
  const among = (test: (is: boolean, called: boolean) => boolean): Support =>
    supportOf(cases.filter((each, at) => test(each.label === label, predicted[at] === label)));
  const [positives, negatives] = [among((is) => is), among((is) => !is)];
  const flagged = among((_, called) => called);
  return {
    sensitivity: positives,
    specificity: negatives,
    precision: flagged,
    npv: among((_, called) => !called),
    f1: { ...among((is, called) => is || called), most: positives.most + flagged.most },
    auc: { least: Math.min(positives.least, negatives.least), most: positives.most * negatives.most },
  };
}

function supportOfMean(parts: Support[]): Support {
  const present = parts.filter(({ most }) => most > 0);
  return tabulate(
    ["least", "most"],
    (end) => present.length ** 2 / sum(present.map((part) => 1 / part[end])),
  );
}
