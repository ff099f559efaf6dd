// A study of data that brings its own split, or whose patients are unknown.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { describeIntervals } from "#dist/cli/metric-tables.js";
import { assess } from "#dist/evaluate/assessment.js";
import { nodePlatform } from "#dist/node/platform.js";
import { prepareStudy } from "#dist/workflows/study.js";
import { manifestOf, rows, TINY } from "../cli/tiny.js";
import { newFolder } from "../support/command.js";

const data = manifestOf(
  rows.map((row, at) => [...row, at < 18 ? "train" : "test"]),
  "image,paired,label,group,split",
);

/** The rows that no fold trains on, after the command has been given twice. */
async function heldOutBy(options) {
  const out = newFolder();
  for (let time = 0; time < 2; time++)
    await prepareStudy(nodePlatform, { data, out, recipe: TINY[1], folds: 3, ...options });
  const table = parse(readFileSync(join(out, "samples.csv")), { columns: true });
  return table.flatMap(({ fold }, at) => (fold === "0" ? at : []));
}

test("a study holds the data's own test part out, unless it is told not to", async () => {
  assert.equal(await heldOutBy({}), [18, 19, 20, 21, 22, 23]);
  assert.equal(await heldOutBy({ resplit: true }), []);
  assert.equal(await heldOutBy({ test: 0 }), []);
});

test("scores say when their patients are unknown", () => {
  const scoresOf = (groupOf) =>
    assess(
      [0, 1, 0, 1].map((label, at) => ({ label, group: groupOf(at), probabilities: [0.4, 0.6] })),
      ["a", "b"],
    );
  const unknown = scoresOf((at) => `run-${String(at).repeat(16)}`);
  assert.is(unknown.grouping, "unknown");
  assert.match(describeIntervals(unknown), "Patients are unknown");
  assert.not.match(describeIntervals(scoresOf((at) => `P${at}`)), "unknown");
});

test.run();
