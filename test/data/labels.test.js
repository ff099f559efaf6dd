import { test } from "uvu";
import * as assert from "uvu/assert";
import { classesOf, classIndices, sameClasses } from "#dist/data/labels.js";
import { refusal } from "./support.js";

test("labels map by name, also when the data lacks a class", () => {
  assert.equal(classIndices(["nevus ", "BE\u0301NIN", "nevus"], ["carcinoma", "bénin", "Nevus"]), [2, 1, 2]);
});

test("a model's classes that differ only in case stay apart", () => {
  assert.equal(classIndices(["crane", "Crane"], ["crane", "Crane"]), [0, 1]);
});

test("a new class is an error that names it and the model's", async () => {
  assert.match(
    await refusal(() => classIndices(["1", "01", "01"], ["1", "2"])),
    /no class named "01"\. Its classes are "1", "2"/,
  );
});

test("class lists are compared by name, in any order", () => {
  assert.ok(sameClasses(["Adenoma", "bénin"], ["be\u0301nin", "adenoma "]));
  assert.not.ok(sameClasses(["a", "b"], ["a", "b", "c"]));
  assert.not.ok(sameClasses(["1", "2"], ["01", "2"]));
});

test("classes are ordered by code point", () => {
  const ordered = ["1", "10", "2", "Z", "a", "ｚ", "𠮷"];
  assert.equal(classesOf(ordered.toReversed().map((label) => ({ label }))), ordered);
});

test.run();
