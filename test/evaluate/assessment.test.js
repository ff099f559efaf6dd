import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assess } from "#dist/evaluate/assessment.js";
import { combineScores, scorerOf } from "#dist/evaluate/scores.js";
import { studyResults } from "#dist/study/results.js";
import { expectClose } from "../support/expect.js";

const CLASSES = ["a", "b"];

/** A group each, with classes in turn. */
const casesOf = (count, isRight) =>
  Array.from({ length: count }, (_, at) => ({
    label: at % 2,
    group: `group ${at}`,
    probabilities: (at % 2 === 0) === isRight(at) ? [0.8, 0.2] : [0.2, 0.8],
  }));

test("a weight counts as that many copies", () => {
  const weighted = fc.record({
    label: fc.nat(2),
    shares: fc.tuple(fc.nat(2), fc.nat(2), fc.nat(2)),
    weight: fc.nat(3),
  });
  const property = fc.property(fc.array(weighted), (drawn) => {
    const rows = [...drawn, ...[0, 1, 2].map((label) => ({ label, shares: [1, 1, 1], weight: 1 }))];
    const cases = rows.map(({ label, shares }) => ({
      label,
      probabilities: shares.map((share) => (share + 1) / 4),
    }));
    const copies = cases.flatMap((each, at) => Array(rows[at].weight).fill(each));
    const rounded = (scores) => JSON.stringify(scores, (_, value) => value.toFixed?.(9) ?? value);
    assert.is(
      rounded(scorerOf(cases, 3)(rows.map(({ weight }) => weight))),
      rounded(scorerOf(copies, 3)(copies.map(() => 1))),
    );
  });
  fc.assert(property, { seed: 1 });
});

test("with independent cases, the interval of accuracy is the binomial's", () => {
  const { accuracy, intervals } = assess(
    casesOf(400, (at) => at < 300),
    CLASSES,
  );
  assert.is(accuracy, 0.75);
  // From statsmodels' proportion_confint(300, 400, method="beta").
  expectClose(intervals.accuracy, [0.704558, 0.791698], 1e-5);
});

test("copies within a group do not narrow an interval, and the cases' order does not move it", () => {
  const cases = casesOf(30, (at) => at < 20);
  const [once, copied] = [cases, cases.toReversed().flatMap((each) => Array(8).fill(each))].map((all) =>
    assess(all, CLASSES),
  );
  assert.equal([copied.samples, copied.byGroup.samples, copied.groups], [240, 30, 30]);
  assert.equal(copied.intervals.accuracy, once.intervals.accuracy);
  assert.equal(copied.byGroup.intervals.auc, once.intervals.auc);
});

test("no interval leaves out its own value, or passes a perfect score for certainty", () => {
  const drawn = fc.record({
    label: fc.nat(2),
    group: fc.nat(5),
    shares: fc.tuple(fc.nat(3), fc.nat(3), fc.nat(3)),
  });
  const property = fc.property(fc.array(drawn, { minLength: 1, maxLength: 30 }), (rows) => {
    const cases = rows.map(({ label, group, shares }) => ({
      label,
      group: String(group),
      probabilities: shares.map((share) => (share + 0.1) / (shares[0] + shares[1] + shares[2] + 0.3)),
    }));
    const assessment = assess(cases, ["a", "b", "c"]);
    for (const scores of [assessment, assessment.byGroup]) {
      combineScores([scores, scores.intervals], ([value, interval]) => {
        if (interval) assert.ok(interval[0] <= value && value <= interval[1], `${value} in ${interval}`);
        if (interval && value === 1) assert.ok(interval[0] < 0.9);
      });
    }
  });
  fc.assert(property, { seed: 1 });
});

test("variants are ranked within folds, where one's outputs never meet another model's", () => {
  // "apart" parts the classes in each fold, at a level of its own. "level" swaps one pair of a hundred.
  const scores = {
    apart: (at, fold) => 0.4 * fold - 0.3 + 0.1 * (at % 2),
    level: (at) => [0.52, 0.48][at % 20] ?? 0.3 + 0.4 * (at % 2),
  };
  const predictions = Object.entries(scores).flatMap(([variant, scoreOf]) =>
    casesOf(40, () => true).map((each, at) => {
      const fold = at < 20 ? 1 : 2;
      return { ...each, variant, fold, probabilities: [1 - scoreOf(at, fold), scoreOf(at, fold)] };
    }),
  );
  const { variants, ranking, comparisons } = studyResults(predictions, CLASSES);
  expectClose(
    variants.map(({ pooled }) => pooled.auc),
    [0.75, 0.99],
    1e-12,
  );
  expectClose(
    variants.map(({ withinFolds }) => withinFolds.auc.value),
    [1, 0.99],
    1e-12,
  );
  expectClose([comparisons[0].withinFolds.auc.value], [-0.01], 1e-12);
  assert.equal(ranking, ["apart", "level"]);
  assert.equal(studyResults(predictions, CLASSES, { primary: "accuracy" }).ranking, ["level", "apart"]);
});

test("what rests on one group has no interval", () => {
  const cases = casesOf(20, (at) => at < 14);
  assert.is(
    assess(
      cases.map((each) => ({ ...each, group: "all" })),
      CLASSES,
    ).intervals.accuracy,
    null,
  );
  const { intervals } = assess(
    cases.map((each) => (each.label === 1 ? { ...each, group: "only" } : each)),
    CLASSES,
  );
  assert.equal(
    intervals.perClass.map(({ sensitivity }) => sensitivity === null),
    [false, true],
  );
});

test("pairing finds a steady gain that the variants' own intervals hide, and no gain in a trade", () => {
  const variants = { base: (at) => at < 60, steady: (at) => at < 68, trade: (at) => at >= 32 };
  const predictions = Object.entries(variants).flatMap(([variant, isRight]) =>
    casesOf(100, isRight).map((each, at) => ({ ...each, variant, fold: at < 50 ? 1 : 2 })),
  );
  const results = studyResults(predictions, CLASSES);
  const [base, steady] = results.variants;
  assert.ok(steady.pooled.intervals.accuracy[0] < base.pooled.intervals.accuracy[1]);
  assert.equal(
    results.comparisons.map(({ variant, baseline, byImage: { accuracy } }) => [
      variant,
      baseline,
      accuracy.value.toFixed(2),
      accuracy.separated,
    ]),
    [
      ["steady", "base", "0.08", true],
      ["trade", "base", "0.08", false],
      ["trade", "steady", "0.00", false],
    ],
  );
  assert.equal(
    base.folds.map(({ accuracy }) => accuracy),
    [1, 0.2],
  );
  expectClose(Object.values(base.acrossFolds.accuracy), [0.6, 0.8 / Math.SQRT2], 1e-12);
});

test.run();
