// Choosing a threshold on scores that the model did not train on.
//
// A threshold that just reaches a target there falls short of it on new patients about half of the time. So a target is
// met by a tolerance bound. Of n patients' scores, the k-th lowest has a share of new ones above it that is below the
// target only if fewer than k of the n fell in the lowest (1 − target) of all scores. That is a binomial chance,
// whatever the scores' distribution, and k is taken as large as keeps it under 1 − CONFIDENCE.
import { countsOf, groupBy } from "../collections.js";
import { InputError, option } from "../errors.js";
import { patientsOf, type GroupedCase } from "./cases.js";

/** How likely a target is to hold on new patients who are drawn as those were that it was chosen on. */
export const CONFIDENCE: number = 0.9;

export type Rate = "sensitivity" | "specificity";
export type Goal = { rate: Rate; least: number };

/** Each rate is over the images. Under `byPatient`, a patient's images share a weight of one. */
interface Cut extends Record<Rate, number> {
  threshold: number;
  byPatient: Record<Rate, number>;
}

/** For sums of fractions that should be equal. */
const ROUNDING = 1e-9;

/** The fewest patients that support a target, even with a threshold that misses none of them. */
export function patientsNeeded(target: number): number {
  return Math.ceil(Math.log(1 - CONFIDENCE) / Math.log(target) - ROUNDING);
}

/** The highest target that so many patients support, in whole percent. */
export function highestTarget(patients: number): number {
  return Math.floor(100 * (1 - CONFIDENCE) ** (1 / patients) + ROUNDING) / 100;
}

/** How many of the patients a threshold may miss. It is -1 if they are too few for the target. */
export function missesAllowed(patients: number, target: number): number {
  // The chance of each number of misses, as a logarithm, since it underflows for thousands of patients.
  let logChance = patients * Math.log(target);
  for (let [misses, total] = [0, 0]; ; misses++) {
    total += Math.exp(logChance);
    if (total > 1 - CONFIDENCE + ROUNDING) return misses - 1;
    logChance += Math.log(((patients - misses) / (misses + 1)) * ((1 - target) / target));
  }
}

/** Of the cuts that reach a goal with confidence, the best in the other rate, and then in the goal's own. */
export function chooseThreshold(cases: GroupedCase[], positive: number, goal: Goal | "youden"): number {
  const cuts = cutsOf(cases, positive);
  if (goal === "youden") {
    const youden = ({ sensitivity, specificity }: Cut): number => sensitivity + specificity - 1;
    return cuts.reduce((best, cut) => (youden(cut) > youden(best) + ROUNDING ? cut : best)).threshold;
  }
  const { rate, least } = goal;
  const other = rate === "sensitivity" ? "specificity" : "sensitivity";
  const patients = new Set(
    patientsOf(cases.filter(({ label }) => (label === positive) === (rate === "sensitivity"))),
  );
  const needed = 1 - missesAllowed(patients.size, least) / patients.size - ROUNDING;
  const [best] = cuts
    .filter((cut) => Math.min(cut[rate], cut.byPatient[rate]) >= needed)
    .sort((a, b) => b[other] - a[other] || b[rate] - a[rate]);
  if (best) return best.threshold;
  throw new InputError(
    `No threshold gives a ${rate} of ${least}, since the model is wrong with full confidence on images that it did not train on. Lower ${option("threshold")}.`,
  );
}

/** Every way to part the cases, from the highest threshold. Each lies midway between two cases, clear of rounding. */
function cutsOf(cases: GroupedCase[], positive: number): Cut[] {
  const [negatives, positives] = [false, true].map((side) => {
    const members = cases.filter(({ label }) => (label === positive) === side);
    const patients = patientsOf(members);
    const sizes = countsOf(patients);
    return members.map(({ probabilities }, at) => ({
      score: probabilities[positive],
      rate: side ? ("sensitivity" as const) : ("specificity" as const),
      // What calling this case positive does to its rate.
      change: (side ? 1 : -1) / members.length,
      changeByPatient: (side ? 1 : -1) / (sizes.size * sizes.get(patients[at])!),
    }));
  });
  const levels = [...groupBy([...negatives, ...positives], ({ score }) => score)].sort(([a], [b]) => b - a);
  const [rates, byPatient] = [0, 1].map(() => ({ sensitivity: 0, specificity: 1 }));
  const cutAt = (threshold: number): Cut => ({
    threshold,
    ...rates,
    byPatient: { ...byPatient },
  });
  const cuts = [cutAt((1 + levels[0][0]) / 2)];
  for (const [at, [level, tied]] of levels.entries()) {
    for (const { rate, change, changeByPatient } of tied) {
      rates[rate] += change;
      byPatient[rate] += changeByPatient;
    }
    cuts.push(cutAt((level + (levels[at + 1]?.[0] ?? 0)) / 2));
  }
  return cuts.filter(({ threshold }) => threshold > 0 && threshold < 1);
}
