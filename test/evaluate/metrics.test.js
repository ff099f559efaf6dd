import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { computeMetrics } from "#dist/evaluate/metrics.js";

const metricsOf = (labels, rows, classes) =>
  computeMetrics(
    labels.map((label, at) => ({ label, probabilities: rows[at] })),
    classes,
  );

test("a case worked by hand", () => {
  const metrics = metricsOf(
    [0, 0, 1, 1],
    [0.1, 0.4, 0.35, 0.8].map((p) => [1 - p, p]),
    ["a", "b"],
  );
  assert.equal(
    [metrics.accuracy, metrics.auc, metrics.confusion],
    [
      0.75,
      0.75,
      [
        [2, 0],
        [1, 1],
      ],
    ],
  );
  assert.ok(Math.abs(metrics.loss + Math.log(0.9 * 0.6 * 0.35 * 0.8) / 4) < 1e-12);
});

test("AUC is the mean over classes of the share of pairs in the right order, ties counting half", () => {
  const scores = fc.array(fc.nat(3), { minLength: 3, maxLength: 3 });
  const property = fc.property(fc.array(scores, { minLength: 3 }), (rows) => {
    const labels = rows.map((_, at) => at % 3);
    const shares = [0, 1, 2].map((label) => {
      const side = (wanted) =>
        rows.filter((_, at) => (labels[at] === label) === wanted).map((row) => row[label]);
      const outcomes = side(true).flatMap((a) => side(false).map((b) => (Math.sign(a - b) + 1) / 2));
      return outcomes.reduce((a, b) => a + b) / outcomes.length;
    });
    return (
      Math.abs(metricsOf(labels, rows, ["a", "b", "c"]).auc - (shares[0] + shares[1] + shares[2]) / 3) < 1e-12
    );
  });
  fc.assert(property, { seed: 1 });
});

test("with a class missing, AUC is undefined and says why", () => {
  const { accuracy, auc, undefinedBecause } = metricsOf([0], [[0.9, 0.1]], ["a", "b"]);
  assert.equal([accuracy, auc, undefinedBecause.auc], [1, null, 'the data has no sample of "b"']);
});

test.run();
