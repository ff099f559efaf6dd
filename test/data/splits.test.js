import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { splitSamples } from "#dist/data/splits/splits.js";
import { refusal } from "./support.js";

const check = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 200 });
const valuesOf = (samples, field) => [...new Set(samples.map((sample) => sample[field]))].sort();
const sizesOf = ({ train, validation, test }) => [train.length, validation.length, test.length];

/** So many groups of one class, each of the same size. */
function groupsOf(label, count, size = 1, split = undefined) {
  return Array.from({ length: count * size }, (_, at) => ({
    label,
    group: `${label}-${split}-${at % count}`,
    split,
  }));
}

/** Three groups of each class make any split possible; the other groups mix classes freely. */
const anySamples = fc
  .array(fc.record({ label: fc.constantFrom("a", "b", "c"), group: fc.nat(30).map(String) }), {
    maxLength: 120,
    size: "max",
  })
  .map((mixed) => [...mixed, ...["a", "b", "c"].flatMap((label) => groupsOf(label, 3, 2))]);
const anyFraction = fc.nat(45).map((percent) => percent / 100);
const anyOptions = fc.record({ validation: anyFraction, test: anyFraction, seed: fc.nat() });

test("each sample is in one part, each group is whole, and every class trains", () => {
  check(anySamples, anyOptions, (samples, options) => {
    const splits = splitSamples(samples, options);
    const parts = Object.values(splits);
    assert.equal([new Set(parts.flat()).size, parts.flat().length], [samples.length, samples.length]);
    assert.is(parts.flatMap((part) => valuesOf(part, "group")).length, valuesOf(samples, "group").length);
    assert.equal(valuesOf(splits.train, "label"), ["a", "b", "c"]);
    for (const part of ["validation", "test"]) assert.is(splits[part].length > 0, options[part] > 0);
  });
});

test("the rows' order changes nothing, and the validation fraction does not move the test part", () => {
  check(anySamples, anyOptions, (samples, options) => {
    const { validation, test } = splitSamples(samples, options);
    assert.equal(splitSamples(samples.toReversed(), options).validation, validation.toReversed());
    assert.equal(splitSamples(samples, { ...options, validation: 0 }).test, test);
  });
});

test("each class is held out to within one group of its share", () => {
  const shapes = fc.array(
    fc.record({ count: fc.integer({ min: 12, max: 60 }), size: fc.integer({ min: 1, max: 5 }) }),
    { minLength: 2 },
  );
  check(shapes, anyOptions, (classes, options) => {
    const splits = splitSamples(
      classes.flatMap(({ count, size }, label) => groupsOf(`${label}`, count, size)),
      options,
    );
    for (const [label, { count, size }] of classes.entries()) {
      for (const part of ["validation", "test"]) {
        const held = splits[part].filter((sample) => sample.label === `${label}`).length / size;
        assert.ok(Math.abs(held - options[part] * count) <= 1, `${held} of ${count} groups`);
      }
    }
  });
});

test("80/10/10 comes out exactly when it can, and the seed chooses who", () => {
  const samples = [...groupsOf("a", 70), ...groupsOf("b", 30)];
  const [first, second] = [1, 2].map((seed) => splitSamples(samples, { validation: 0.1, test: 0.1, seed }));
  assert.equal(sizesOf(first), [80, 10, 10]);
  assert.not.equal(first.test, second.test);
});

test("a class of four slides is in every part, and a class of one only trains", () => {
  const samples = [...groupsOf("common", 40, 5), ...groupsOf("rare", 4, 20), ...groupsOf("single", 1, 3)];
  const { train, validation, test } = splitSamples(samples, { validation: 0.1, test: 0.1, seed: 0 });
  assert.equal(valuesOf(train, "label"), ["common", "rare", "single"]);
  for (const part of [validation, test]) assert.equal(valuesOf(part, "label"), ["common", "rare"]);
});

test("a given split is kept, and only a kind that it lacks is carved from its training part", () => {
  const given = groupsOf("a", 3, 1, "validation");
  const samples = [...groupsOf("a", 10, 1, "train"), ...given];
  assert.equal(splitSamples(samples, { validation: 0, test: 0, seed: 0 }).validation, given);
  const carved = splitSamples(samples, { validation: 0.9, test: 0.2, seed: 0 });
  assert.equal([carved.validation, sizesOf(carved)], [given, [8, 3, 2]]);
});

test("what cannot be done names the flag and the fix", async () => {
  const refused = (samples, options) =>
    refusal(() => splitSamples(samples, { validation: 0, test: 0, seed: 0, ...options }));
  const few = [...groupsOf("a", 1, 5), ...groupsOf("b", 1, 5)];
  assert.match(
    await refused(few, { validation: 0.2 }),
    /‹validation: 0\.2› cannot .*"a" has 1 group.*pass ‹validation: 0›/,
  );
  assert.match(await refused(few, { test: 20 }), /‹test: 20› is not a fraction/);
  assert.match(await refused(few, { validation: 0.5, test: 0.5 }), /leave nothing to train on/);
  assert.match(await refused([...few, ...groupsOf("c", 1, 1, "test")]), /no training images of "c"/);
});

test.run();
