import { test } from "uvu";
import * as assert from "uvu/assert";
import { subgroupsOf } from "#dist/evaluate/subgroups.js";

/** A patient for each cell. Those that `isWrong` picks are misclassified. */
function divide(cells, by = "age", isWrong = () => false, groupOf = String) {
  const samples = cells.map((age, at) => ({ group: groupOf(at), columns: { Age: String(age) } }));
  const cases = samples.map(({ group }, at) => {
    const label = at % 2;
    return { group, label, probabilities: Boolean(label) !== isWrong(at) ? [0.2, 0.8] : [0.8, 0.2] };
  });
  return subgroupsOf(cases, samples, { classes: ["a", "b"], by: [by] });
}
const sizes = (subgroups) => subgroups.map(({ value, samples }) => `${value}: ${samples}`);
const AGES = Array.from({ length: 100 }, (_, at) => 5 + at);

test("a number is put in ranges of equal size, with text and blanks after them", () => {
  assert.equal(sizes(divide([...AGES, "unknown", ""])), [
    ...["under 30: 25", "30 to under 60: 30", "60 to under 80: 20", "80 or over: 25"],
    ...[": 1", "unknown: 1"],
  ]);
  assert.equal(sizes(divide(AGES, "age:50,65")), ["under 50: 45", "50 to under 65: 15", "65 or over: 40"]);
  assert.is(divide(AGES, "age:each").length, 100);
  assert.equal(sizes(divide(AGES.map((age) => Math.max(0, age - 90)))), ["under 1: 86", "1 or over: 14"]);
  assert.throws(() => divide(AGES, "age:65,50"), /from the lowest/);
});

test("a few grades keep their values, and sort as numbers however they are written", () => {
  assert.equal(sizes(divide([10, 9, "9.0", "2,5", 100])), ["2.5: 1", "9: 2", "10: 1", "100: 1"]);
});

test("each subgroup is compared with the largest", () => {
  // 56 of 70 are right, against 48 of 80.
  const cells = [...Array(70).fill("young"), ...Array(80).fill("old")];
  const [old, young] = divide(cells, "age", (at) => at < 14 || at >= 118);
  assert.is(old.difference, undefined);
  const { value, interval, separated } = young.difference.scores.accuracy;
  assert.equal([young.difference.from, value.toFixed(3), separated], ["old", "0.200", true]);
  // Square-and-add of the two subgroups' own intervals, which is right for patients who are not shared.
  const [a, b] = [young, old].map(({ intervals }) => intervals.accuracy);
  const expected = [0.2 - Math.hypot(0.8 - a[0], b[1] - 0.6), 0.2 + Math.hypot(a[1] - 0.8, 0.6 - b[0])];
  assert.ok(
    interval.every((end, at) => Math.abs(end - expected[at]) < 1e-3),
    `${interval} and ${expected}`,
  );
});

test("patients who are in both subgroups make the difference a paired one", () => {
  const cells = [...Array(50).fill("left"), ...Array(50).fill("right")];
  const widthWith = (groupOf) => {
    const [low, high] = divide(cells, "age", (at) => at % 50 < 15, groupOf)[1].difference.scores.accuracy
      .interval;
    return high - low;
  };
  assert.ok(widthWith((at) => String(at % 50)) < widthWith(String) / 3);
});

test.run();
