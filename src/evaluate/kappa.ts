// Cohen's kappa: how far two sets of answers agree, beyond what their own habits would give by chance.
import { sum, type GroupedCase } from "./cases.js";
import { predictedClass } from "./decision.js";
import { studentInterval, type Estimate } from "./intervals.js";
import { leavingOutGroups, supportOf } from "./jackknife.js";

/** Between each case's label and its predicted class, unweighted. It is NaN if both always give the same one class. */
export function kappaOf(cases: GroupedCase[]): Estimate {
  const answers = cases.map(predictedClass);
  const kappa = (weights: Float64Array): number => {
    const [labelled, answered] = [0, 1].map(() => cases[0].probabilities.map(() => 0));
    let agreed = 0;
    for (const [at, { label }] of cases.entries()) {
      labelled[label] += weights[at];
      answered[answers[at]] += weights[at];
      if (label === answers[at]) agreed += weights[at];
    }
    const total = sum(labelled);
    const byChance = sum(labelled.map((count, label) => count * answered[label])) / total;
    return (agreed - byChance) / (total - byChance);
  };
  const estimate = {
    value: kappa(new Float64Array(cases.length).fill(1)),
    replicates: leavingOutGroups(cases, kappa),
  };
  const [low, high] = studentInterval(estimate, supportOf(cases).least) ?? [0, 0];
  // With no disagreement to learn from, the jackknife would claim certainty.
  return { ...estimate, interval: low < high ? [Math.max(low, -1), Math.min(high, 1)] : null };
}
