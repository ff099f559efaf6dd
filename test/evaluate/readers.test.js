import { readFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readersOf } from "#dist/study/readers/columns.js";
import { compareReaders } from "#dist/study/readers/comparison.js";
import { expectClose } from "../support/expect.js";

const expected = JSON.parse(readFileSync(new URL("../fixtures/readers.json", import.meta.url)));
const valuesOf = ({ values }) => values.map(({ value }) => value);

/** Each row is [label, the model's probabilities, columns, group, fold]. */
function compare(entries, rows, context) {
  const samples = rows.map(([label, , columns, group], at) => ({
    ...{ label: context.classes[label], group: group ?? String(at) },
    ...{ columns, origin: `row ${at + 2}` },
  }));
  const predictions = rows.map(([label, probabilities, , , fold = 1], sample) => ({
    ...{ variant: "model", group: samples[sample].group },
    ...{ label, probabilities, sample, fold },
  }));
  return compareReaders(readersOf(entries, samples, context), predictions, samples, context);
}

const TWO = { classes: ["benign", "malignant"] };
/** Labels alternate, and the model is always right. */
const withCells = (...cells) =>
  cells.map((doctor, at) => [at % 2, at % 2 ? [0.1, 0.9] : [0.9, 0.1], { doctor }]);

test("scores, differences and kappa agree with scikit-learn, on just the cases answered", () => {
  const classes = ["a", "b", "c"];
  const rows = expected.rows.map(([fold, label, probabilities, senior, junior, score]) => {
    const columns = {
      Senior: classes[senior].toUpperCase(),
      junior: classes[junior] ?? "NA",
      score: String(score),
    };
    return [label, probabilities, columns, undefined, fold];
  });
  const { tables, agreement } = compare(["senior", "junior", "score>=1"], rows, { classes, positive: "c" });
  for (const [at, name] of ["senior", "junior", "cut", "score"].entries()) {
    const [model, reader] = expected[name];
    const { variants, readers, differences } = tables[at];
    expectClose(
      [variants, readers, differences].flat().flatMap(valuesOf),
      [...model, ...reader, ...model.map((value, at) => value - reader[at])],
      1e-12,
      name,
    );
  }
  assert.is(tables[1].unanswered, expected.rows.filter((row) => row[4] < 0).length);
  const kappaOf = (pair) => agreement.find(({ first, second }) => `${first} and ${second}` === pair);
  for (const [pair, kappa] of Object.entries(expected.agreement))
    expectClose([kappaOf(pair).value], [kappa], 1e-12, pair);
  // The jackknife's standard error, beside the textbook's. Student's quantile for 90 cases is 1.987.
  const [low, high] = kappaOf("senior and model").interval;
  assert.ok(Math.abs((high - low) / (2 * 1.987) / expected.kappaError - 1) < 0.03);
});

test("a difference is paired: the same gap is surer where the two err on the same cases", () => {
  const intervalWith = (isReaderWrong) => {
    const rows = Array.from({ length: 100 }, (_, at) => {
      const [model, reader] = [at < 20, isReaderWrong(at)].map((isWrong) => (at + Number(isWrong)) % 2);
      return [at % 2, [1 - model, model], { doctor: TWO.classes[reader] }];
    });
    return compare(["doctor"], rows, TWO).tables[0].differences[0].values[0];
  };
  // McNemar's exact test gives p = 0.002 for 10 discordant cases to 0, and p = 0.20 for 30 to 20.
  assert.equal(
    [intervalWith((at) => at < 30).separated, intervalWith((at) => at >= 70).separated],
    [true, false],
  );
});

test("one answer for each patient is compared with the model's answer for the patient", () => {
  const rows = [
    [0, [0.9, 0.1], { doctor: "benign" }, "A"],
    [0, [0.4, 0.6], { doctor: "" }, "A"],
    [1, [0.2, 0.8], { doctor: "benign" }, "B"],
    [1, [0.6, 0.4], { doctor: "benign" }, "B"],
    [1, [0.9, 0.1], { doctor: "" }, "C"],
  ];
  const [{ by, answered, unanswered, variants, readers }] = compare(["doctor"], rows, TWO).tables;
  assert.equal(
    [by, answered, unanswered, valuesOf(variants[0])[0], valuesOf(readers[0])[0]],
    ["group", 2, 1, 1, 0.5],
  );
  rows[1][2].doctor = "malignant";
  assert.is(compare(["doctor"], rows, TWO).tables[0].by, "image");
});

test("answers may be coded, mapped or in words of their own, and a score may run either way", () => {
  const first = (entry, cells, context = TWO) =>
    valuesOf(compare([entry], withCells(...cells), context).tables[0].readers[0])[0];
  assert.is(first("doctor", ["0", "1", "0", "0"]), 0.75);
  assert.is(first("doctor=Yes", ["no", "yes", "no", "no", "?"]), 0.75);
  assert.is(first("doctor", ["9", "2,5", "7", "8"]), 0.75);
  assert.is(first("doctor<5", ["9", "2,5", "7", "8"]), 0.75);
  assert.is(first("doctor", ["0.0", "1", "1", "1"], { classes: ["0", "1"] }), 0.75);
  // An answer of a class that was left out is a wrong answer, and not a missing one.
  const mapLabel = { nevus: "benign", BCC: "malignant", other: "" };
  assert.is(first("doctor", ["nevus", "bcc", "benign", "other"], { ...TWO, mapLabel }), 0.75);
});

test("an answer that is no class, or a score that is no number, is refused with its row", () => {
  const refused = (entry, cells, message, context = TWO) =>
    assert.throws(
      () => compare([entry], withCells(...cells), context),
      (error) => message.test(error.message),
    );
  refused(
    "doctor",
    ["benign", "malignent"],
    /"malignent" \(row 3\) is no class. The classes are "benign", "malignant"/,
  );
  refused("doctor", ["1.5", "2", ">100"], /">100" \(row 4\) is no number/);
  refused("doctor", ["", "n/a"], /holds no answers/);
  refused("doctor=yes", ["y", "n"], /no row has "yes". That column holds "y", "n"/);
  refused("doctor>high", ["1", "2"], /cut-off "high" is not a number/);
  refused("nurse", ["1", "2"], /no column named "nurse"/);
  refused("doctor", ["1.5", "2"], /one class from the rest/, { classes: ["a", "b", "c"] });
});

test.run();
