// The fixture holds what test/reference/decisions.py got from scikit-learn, SciPy and statsmodels.
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assess } from "#dist/evaluate/assessment.js";
import { CALIBRATION_METRICS, calibrationOf } from "#dist/evaluate/calibration.js";
import { curvesOf } from "#dist/evaluate/curves.js";
import { answerOf, ruleOf, tempered } from "#dist/evaluate/decision.js";
import { checkDecision, fitDecision } from "#dist/evaluate/operating-point.js";
import { weightedLoss } from "#dist/evaluate/scores.js";
import { fitTemperature } from "#dist/evaluate/temperature.js";
import { FIXTURES, readJson } from "../support/command.js";
import { expectClose } from "../support/expect.js";

const { cases: references, exactIntervals } = readJson(join(FIXTURES, "decisions.json"));
const CLASSES = ["normal", "abnormal"];

function casesOf({ labels, logits }) {
  return logits.map((row, at) => {
    const powers = row.map((logit) => Math.exp(logit - row[0]));
    const total = powers.reduce((a, b) => a + b);
    return { label: labels[at], group: String(at), probabilities: powers.map((power) => power / total) };
  });
}

const binary = (label, probability, at) => ({
  label,
  group: String(at),
  probabilities: [1 - probability, probability],
});

function decided(cases, classes, decision) {
  const rule = ruleOf({ classes, decision });
  return cases.map((each) => ({
    ...each,
    rule,
    probabilities: tempered(each.probabilities, decision.temperature),
  }));
}

for (const expected of references) {
  const cases = casesOf(expected);
  const classes = [...CLASSES, "other"].slice(0, expected.perClass.length);

  test(`${expected.name}: calibration and the weighted loss`, () => {
    const { brier, perClass } = calibrationOf(cases, classes.length);
    expectClose(
      [brier, weightedLoss(cases, expected.classWeights)],
      [expected.brier, expected.weightedLoss],
      1e-12,
    );
    for (const [label, own] of expected.perClass.entries()) {
      const valuesOf = (scores) => CALIBRATION_METRICS.map((name) => scores[name]);
      expectClose(valuesOf(perClass[label]), valuesOf(own), 1e-7);
      const curve = curvesOf(cases, classes).classCalibration[label];
      expectClose(
        curve.flatMap(({ confidence, accuracy }) => [confidence, accuracy]),
        own.curve.flat(),
        1e-12,
      );
    }
  });

  test(`${expected.name}: the temperature and each rule's threshold`, () => {
    for (const [threshold, rates] of Object.entries(expected.operatingPoints)) {
      const decision = fitDecision(cases, classes, { positive: "Abnormal", threshold });
      expectClose([decision.temperature], [expected.temperature], 1e-6);
      const { operatingPoint } = assess(decided(cases, classes, decision), classes, decision);
      for (const { sensitivity, specificity } of [decision.validation, operatingPoint])
        expectClose([sensitivity, specificity], rates, 1e-12, threshold);
    }
  });
}

test("few independent cases get the exact interval", () => {
  for (const [right, count, ...exact] of exactIntervals) {
    const cases = Array.from({ length: count }, (_, at) => binary(1, at < right ? 0.9 : 0.1, at));
    expectClose(assess(cases, CLASSES).intervals.accuracy, exact, 1e-7, `${right} of ${count}`);
  }
});

test("classes that the probabilities part cleanly have no slope, and a few of them hardly move the temperature", () => {
  const cases = [0.1, 0.2, 0.7, 0.9].map((probability, at) => binary(Number(at > 1), probability, at));
  assert.is(calibrationOf(cases, 2).perClass[1].slope, null);
  assert.ok(fitTemperature(cases) > 0.5 && fitTemperature(cases) < 1);
  // More frames of the same patients are no more evidence.
  expectClose([fitTemperature(Array(50).fill(cases).flat())], [fitTemperature(cases)], 1e-6);
  assert.is(fitTemperature([]), 1);
});

test("a threshold decides the positive class, and the likeliest of the others otherwise", () => {
  const model = { classes: ["a", "b", "c"], decision: { temperature: 1, positive: "a", threshold: 0.6 } };
  assert.is(answerOf(model, [0.5, 0.2, 0.3]).label, "c");
  assert.is(answerOf(model, [0.6, 0.3, 0.1]).label, "a");
  assert.is(answerOf({ classes: model.classes }, [0.5, 0.2, 0.3]).label, "a");
});

test("a model abstains on the cases nearest its threshold", () => {
  const cases = [0.01, 0.05, 0.18, 0.23, 0.5, 0.6, 0.8, 0.9, 0.95, 0.99].map((probability, at) =>
    binary(Number(at === 2 || at > 3), probability, at),
  );
  const decision = { temperature: 1, positive: "abnormal", threshold: 0.2, abstainBelow: 0.6 };
  const { abstention, accuracy } = assess(decided(cases, CLASSES, decision), CLASSES, decision);
  assert.equal([accuracy, abstention.coverage, abstention.accuracy], [0.8, 0.8, 1]);
  assert.equal(curvesOf(decided(cases, CLASSES, decision), CLASSES).coverage.slice(-3), [
    { coverage: 0.8, accuracy: 1 },
    { coverage: 0.9, accuracy: 8 / 9 },
    { coverage: 1, accuracy: 0.8 },
  ]);
  const fitted = fitDecision(cases, CLASSES, { positive: "abnormal", threshold: "youden", abstain: 0.3 });
  assert.is(assess(decided(cases, CLASSES, fitted), CLASSES, fitted).abstention.coverage, 0.7);
});

test("a class that is missed draws a warning, and so does a fall from validation", () => {
  const cases = Array.from({ length: 165 }, (_, at) => binary(Number(at < 15), at === 20 ? 0.6 : 0.1, at));
  assert.equal(assess(cases, CLASSES).warnings, ['The model found 0 of the 15 labelled "abnormal".']);
  const validation = { groups: 40, sensitivity: 0.95, specificity: 0.9 };
  const decision = { temperature: 1, positive: "abnormal", threshold: 0.5, validation };
  assert.match(assess(cases, CLASSES, decision).warnings[1], /sensitivity .* fell from 0.950 .* to 0.000/);
});

test("what cannot be fitted is refused, with the option to change", () => {
  const refused = (options, pattern, labels = CLASSES) => {
    const samples = labels.map((label) => ({ label, group: label }));
    assert.throws(() => checkDecision(options, CLASSES, samples), pattern);
  };
  const positive = "abnormal";
  refused({ positive: "ill" }, /‹positive: ill› is not one of the classes/);
  refused({ threshold: "youden" }, /needs ‹positive›/);
  for (const threshold of ["sensitivity=95", "recall=0.9", "", 0, 1])
    refused({ positive, threshold }, /is not understood/);
  refused({ positive, threshold: "youden" }, /validation groups, and there are none/, []);
  refused({ positive, threshold: "youden" }, /needs images of "abnormal"/, ["normal"]);
  const frames = Array(300).fill(CLASSES).flat();
  refused(
    { positive, threshold: "sensitivity=0.99" },
    /needs 230 patients with "abnormal".* have 1\./,
    frames,
  );
  refused(
    { positive, threshold: "specificity=0.9" },
    /needs 22 patients without.*‹threshold: specificity=0.1›/,
  );
  refused({ positive, threshold: "sensitivity=1" }, /No number of patients/);
  refused({ abstain: 10 }, /‹abstain: 10› is not a share/);
  assert.is(fitDecision([], CLASSES, { positive, threshold: 0.3 }).threshold, 0.3);
});

test.run();
