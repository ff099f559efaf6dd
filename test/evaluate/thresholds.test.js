import { test } from "uvu";
import * as assert from "uvu/assert";
import { assess } from "#dist/evaluate/assessment.js";
import { ruleOf } from "#dist/evaluate/decision.js";
import { fitOperatingPoint } from "#dist/evaluate/operating-point.js";
import { missesAllowed, patientsNeeded } from "#dist/evaluate/thresholds.js";
import { Random } from "#dist/random.js";
import { decideFolds } from "#dist/study/decisions.js";
import { GroupMean } from "#dist/workflows/steps/prediction-rows.js";
import { CLASSES, patientsOf, thresholdCoverageOf } from "./threshold-simulation.js";

const OPTIONS = { positive: "abnormal", threshold: "sensitivity=0.8" };
const random = new Random("thresholds");

test("the patients that a target needs, and the misses that it allows, are the binomial's", () => {
  assert.equal([0.8, 0.9, 0.95, 0.99].map(patientsNeeded), [11, 22, 45, 230]);
  // The last three are scipy.stats.binom.ppf(0.1, patients, 0.1) - 1.
  assert.equal(
    [21, 22, 38, 100, 20000].map((patients) => missesAllowed(patients, 0.9)),
    [-1, 0, 1, 5, 1945],
  );
});

test("a target holds on new patients about nine times in ten, by image and by patient", () => {
  const setting = { rate: "sensitivity", target: 0.8, patients: 40, frames: 4, correlation: 0.8 };
  for (const [level, share] of Object.entries(thresholdCoverageOf(setting, 100)))
    assert.ok(share >= 0.85, `${level}: ${share}`);
});

test("a patient's mean is judged by a threshold that was chosen on means, and a lone image by the images'", () => {
  const cases = patientsOf(random, { patients: 60, frames: 30, correlation: 0.1 });
  const decision = { temperature: 1, ...fitOperatingPoint(cases, CLASSES, OPTIONS) };
  assert.is.not(decision.byGroup.threshold, decision.threshold);

  const model = { classes: CLASSES, decision: { ...decision, threshold: 0.2, byGroup: { threshold: 0.4 } } };
  const frames = (count) =>
    Array(count).fill({ label: 1, group: "p", probabilities: [0.7, 0.3], rule: ruleOf(model) });
  const labels = [1, 2].map((count) => {
    const mean = new GroupMean();
    for (const frame of frames(count)) mean.add(frame);
    return mean.row("p", model).label;
  });
  assert.equal(labels, ["abnormal", "normal"]);
  const { sensitivity, byGroup } = assess(frames(2), CLASSES, model.decision).operatingPoint;
  assert.equal([sensitivity, byGroup.sensitivity, byGroup.threshold], [1, 0, 0.4]);
});

test("a fold's threshold rests on the other folds' labels, and on neither its own nor the held-out ones", () => {
  const inFold = (fold) =>
    patientsOf(random, { patients: 15 }).map((each) => ({ ...each, fold, group: `${fold} ${each.group}` }));
  const folds = [1, 2, 3].map((fold) => ({ predictions: [...inFold(fold), ...inFold(0)] }));
  const thresholdsWith = (flipped) => {
    const flip = (each) => (each.fold === flipped ? { ...each, label: 1 - each.label } : each);
    const changed = folds.map(({ predictions }) => ({ predictions: predictions.map(flip) }));
    return decideFolds(changed, CLASSES, OPTIONS).map(({ threshold }) => threshold);
  };
  const [before, after] = [thresholdsWith(), thresholdsWith(1)];
  assert.equal(thresholdsWith(0), before);
  assert.equal(
    after.map((threshold, at) => threshold === before[at]),
    [true, false, false],
  );
});

test.run();
