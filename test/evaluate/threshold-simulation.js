// Synthetic patients with normal scores, for counting how often a threshold's target holds on new ones.
import { casesByGroup } from "#dist/evaluate/cases.js";
import { predictedClass, ruleOf, sigmoid } from "#dist/evaluate/decision.js";
import { fitOperatingPoint } from "#dist/evaluate/operating-point.js";
import { Random } from "#dist/random.js";

export const CLASSES = ["normal", "abnormal"];
const NEW_PATIENTS = 3000;

/** So many patients of each class. Each has from 1 to `frames` images, most of them few, whose scores correlate. */
export function patientsOf(random, { patients, frames = 1, correlation = 0 }, labels = [0, 1]) {
  return labels.flatMap((label) =>
    Array.from({ length: patients }, (_, patient) => {
      const own = Math.sqrt(correlation) * random.normal() + 2 * label - 1;
      return Array.from({ length: Math.round(frames ** (random.below(1000) / 999)) }, () => {
        const probability = sigmoid(2 * (own + Math.sqrt(1 - correlation) * random.normal()));
        return { label, group: `${label} ${patient}`, probabilities: [1 - probability, probability] };
      });
    }).flat(),
  );
}

/** The share of trials in which the target held on new patients, by image and by each patient's mean. */
export function thresholdCoverageOf({ rate, target, ...setting }, trials) {
  const random = new Random("threshold coverage");
  const label = Number(rate === "sensitivity");
  const images = patientsOf(random, { ...setting, patients: NEW_PATIENTS }, [label]);
  const options = { positive: "abnormal", threshold: `${rate}=${target}` };
  const held = { byImage: 0, byPatient: 0 };
  for (let trial = 0; trial < trials; trial++) {
    const decision = fitOperatingPoint(patientsOf(random, setting), CLASSES, options);
    const rule = ruleOf({ classes: CLASSES, decision });
    for (const each of images) each.rule = rule;
    for (const [level, cases] of Object.entries({ byImage: images, byPatient: casesByGroup(images) })) {
      const right = cases.filter((each) => predictedClass(each) === label).length;
      held[level] += Number(right / cases.length >= target) / trials;
    }
  }
  return held;
}
