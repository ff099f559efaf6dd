import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assignFolds } from "#dist/data/splits/folds.js";
import { designModel } from "#dist/train/design.js";
import { RECIPES } from "#dist/train/named-recipes.js";
import { planFold } from "#dist/study/tasks.js";
import { refusal } from "../data/support.js";

const CLASSES = ["a", "b", "c"];
const check = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 200 });
const valuesOf = (samples, field) => [...new Set(samples.map((sample) => sample[field]))].sort();
const groupsOf = (label, sizes) =>
  sizes.flatMap((size, at) => Array(size).fill({ label, group: `${label}-${at}` }));

/** Six groups of each class make any study possible. The others mix classes, and bring splits of their own. */
const anySamples = fc
  .array(
    fc.record({
      label: fc.constantFrom(...CLASSES),
      group: fc.nat(30).map(String),
      split: fc.constantFrom(undefined, "train", "validation", "test"),
    }),
    { maxLength: 120, size: "max" },
  )
  .map((mixed) => [...mixed, ...CLASSES.flatMap((label) => groupsOf(label, [1, 1, 2, 2, 3, 9]))])
  .map((samples) => samples.map((sample, id) => ({ ...sample, id })));
const anyCount = fc.integer({ min: 2, max: 6 });

test("no group is on two sides of any split, each sample is tested once, and variants share the splits", () => {
  check(anySamples, anyCount, fc.nat(), (samples, count, seed) => {
    const folds = assignFolds(samples, count, seed);
    const dataset = { samples, classes: CLASSES, warnings: [] };
    const tested = [];
    for (let fold = 1; fold <= count; fold++) {
      const [splits, others] = ["none", "full"].map((alignment) => {
        const design = designModel({ ...RECIPES.get("small"), seed, alignment, test: 0.1 }, {});
        return planFold(
          design,
          { ...dataset, samples: dataset.samples.map((sample, at) => ({ ...sample, fold: folds[at] })) },
          fold,
        ).splits;
      });
      const parts = [splits.train, splits.validation, splits.test];
      assert.equal(splits, others);
      assert.is(parts.flat().length, samples.length);
      assert.is(parts.flatMap((part) => valuesOf(part, "group")).length, valuesOf(samples, "group").length);
      assert.equal([valuesOf(splits.train, "label"), valuesOf(splits.test, "label")], [CLASSES, CLASSES]);
      assert.ok(splits.validation.length > 0);
      tested.push(...splits.test.map(({ id }) => id));
    }
    assert.equal(
      tested.sort((a, b) => a - b),
      [...samples.keys()],
    );
  });
});

test("the rows' order does not move the folds", () => {
  check(anySamples, anyCount, fc.nat(), (samples, count, seed) => {
    assert.equal(assignFolds(samples.toReversed(), count, seed).reverse(), assignFolds(samples, count, seed));
  });
});

test("the folds' shares of a class differ by no more than its largest group", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 6, maxLength: 40 });
  check(fc.array(sizes, { minLength: 2 }), anyCount, fc.nat(), (classes, count, seed) => {
    const samples = classes.flatMap((each, label) => groupsOf(String(label), each));
    const folds = assignFolds(samples, count, seed);
    for (const [label, each] of classes.entries()) {
      const shares = Array(count).fill(0);
      for (const [at, sample] of samples.entries())
        if (sample.label === String(label)) shares[folds[at] - 1]++;
      assert.ok(Math.max(...shares) - Math.min(...shares) <= Math.max(...each), String(shares));
    }
  });
});

test("the seed chooses the folds", () => {
  const samples = CLASSES.flatMap((label) => groupsOf(label, Array(20).fill(1)));
  assert.not.equal(assignFolds(samples, 5, 1), assignFolds(samples, 5, 2));
});

test("a class with too few groups is named, with what would work", async () => {
  const refused = (sizes) =>
    refusal(() => assignFolds([...groupsOf("common", Array(9).fill(2)), ...groupsOf("rare", sizes)], 5, 0));
  assert.match(await refused([20, 20, 20, 20]), /but "rare" has 4 groups\. Pass ‹folds: 4›/);
  assert.match(await refused([20]), /but "rare" has 1 group\. Add images from more groups/);
});

test.run();
