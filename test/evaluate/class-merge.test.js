import { test } from "uvu";
import * as assert from "uvu/assert";
import { ClassMerge } from "#dist/evaluate/class-merge.js";

const GRADES = ["0", "1", "2", "3"];

test("a mapping that renames a model's classes merges them, and sums their probabilities", () => {
  const merge = ClassMerge.of(GRADES, { 1: "0", 2: "1", 3: "1" });
  assert.equal(
    [merge.classes, merge.probabilities([0.125, 0.25, 0.5, 0.125], GRADES)],
    [
      ["0", "1"],
      [0.375, 0.625],
    ],
  );
  assert.is(merge.chiefPart(0, [0.125, 0.25, 0.5, 0.125], GRADES), 1);
  assert.equal(ClassMerge.of(["BCC", "Nevus", "SCC"], { bcc: "cancer", scc: "Cancer" }).classes, [
    "Cancer",
    "Nevus",
  ]);
});

test("a mapping that only brings the data's labels to the model's leaves the model alone", () => {
  const mappings = [
    { mild: "1" },
    { 0: "1", 1: "0" },
    { 1: "0", 2: "1", 3: "2", 4: "3" },
    { 3: "" },
    { 1: "1" },
  ];
  for (const mapping of mappings)
    assert.is(ClassMerge.of(GRADES, mapping), undefined, JSON.stringify(mapping));
});

test("a class that is left out loses its cases, and the model's own mapping is carried through", () => {
  const merge = ClassMerge.of(["a", "b", "c"], { a: "b", c: "" });
  const cases = [0, 1, 2].map((label) => ({ label, probabilities: [0.25, 0.25, 0.5] }));
  assert.equal(
    merge.cases(cases, ["a", "b", "c"]).map(({ label }) => label),
    [0, 0],
  );
  assert.equal(merge.mapping({ a: "b" }, { x: "a", y: "c", z: "" }), { x: "b", y: "", z: "", a: "b" });
});

test("a threshold stays only where its class was merged with no other", () => {
  const stored = { temperature: 2, positive: "3", threshold: 0.2 };
  assert.equal(ClassMerge.of(GRADES, { 0: "low", 1: "low", 3: "top" }).decision(stored), {
    ...stored,
    positive: "top",
  });
  assert.equal(ClassMerge.of(GRADES, { 2: "3" }).decision(stored), { temperature: 2, positive: "3" });
});

test.run();
