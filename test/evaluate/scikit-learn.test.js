// Against the values that test/reference/metrics.py got from scikit-learn.
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { casesByGroup } from "#dist/evaluate/cases.js";
import { curvesOf } from "#dist/evaluate/curves.js";
import { computeMetrics } from "#dist/evaluate/metrics.js";
import { CLASS_METRICS, METRICS } from "#dist/evaluate/scores.js";
import { FIXTURES, readJson } from "../support/command.js";
import { expectClose } from "../support/expect.js";

function expectScores(actual, expected, names) {
  for (const name of names) {
    assert.is(actual[name] === null, expected[name] === null, `whether ${name} is defined`);
    expectClose([actual[name]], [expected[name]], 1e-12, name);
  }
}

function expectAgreement(cases, expected) {
  const classes = cases[0].probabilities.map((_, index) => `class ${index}`);
  const metrics = computeMetrics(cases, classes);
  expectScores(metrics, expected.scores, METRICS);
  for (const label of classes.keys())
    expectScores(metrics.perClass[label], expected.perClass[label], CLASS_METRICS);
  assert.equal(metrics.confusion, expected.confusion);
  assert.equal(
    Object.keys(metrics.undefinedBecause),
    METRICS.filter((name) => expected.scores[name] === null),
  );

  const { roc, calibration } = curvesOf(cases, classes);
  expectClose(
    calibration.flatMap(({ confidence, accuracy }) => [confidence, accuracy]),
    expected.calibration.flat(),
    1e-12,
  );
  // Ours leaves out points, so each must be one of scikit-learn's, and together they must enclose the same area.
  for (const [label, curve] of roc.entries()) {
    const points = curve.map((point) => [point.falsePositiveRate, point.truePositiveRate]);
    for (const point of points) assert.ok(expected.roc[label].map(String).includes(String(point)));
    const area = points
      .slice(1)
      .reduce((sum, [x, y], at) => sum + ((x - points[at][0]) * (y + points[at][1])) / 2, 0);
    expectClose([area], [expected.perClass[label].auc ?? 0], 1e-12, "the area under the curve");
  }
}

for (const { name, labels, groups, probabilities, byImage, byGroup } of readJson(
  join(FIXTURES, "metrics.json"),
).cases) {
  const cases = labels.map((label, at) => ({
    label,
    group: String(groups[at]),
    probabilities: probabilities[at],
  }));
  test(`${name}, by image`, () => expectAgreement(cases, byImage));
  test(`${name}, by group`, () => expectAgreement(casesByGroup(cases), byGroup));
}

test.run();
