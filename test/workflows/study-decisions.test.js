// What a study carries from one command to the next: its out-of-fold thresholds, and what its report leaves out.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { evaluate, openDevice, readModel, report, study } from "#dist/node/index.js";
import { manifest, recipeOf, rows } from "../cli/tiny.js";
import { newFolder } from "../support/command.js";
import { failureOf } from "../support/expect.js";

const device = await openDevice({ precision: "f32" });
test.after(() => device.destroy());

const [out, positive] = [newFolder(), "synthetic-lobed"];
const STUDY = { data: manifest, recipe: recipeOf({ epochs: 1, validation: 0.2 })[1], folds: 2, out, device };
const text = (name) => readFileSync(join(out, name), "utf8");

test("a target that the other folds cannot support is refused before any training", async () => {
  const said = [];
  const options = {
    ...STUDY,
    positive,
    threshold: "sensitivity=0.95",
    onEvent: ({ kind }) => said.push(kind),
  };
  assert.match(await failureOf(() => study(options)), /needs 45 patients with .* the other folds have 6\./);
  assert.not.ok(said.includes("epoch"));
});

test("a fold is calibrated, and takes its threshold from the other fold's scores", async () => {
  await study({ ...STUDY, positive, threshold: "sensitivity=0.6", anonymous: true });
  const predictions = parse(text("predictions.csv"), { columns: true, cast: true });
  const reaches = (row, threshold) => row[`p_${positive}`] >= threshold;
  for (const fold of [1, 2]) {
    const { temperature, threshold, validation } = (await readModel(join(out, "full", `fold-${fold}`)))
      .decision;
    const others = predictions.filter((row) => row.fold !== fold);
    assert.is.not(temperature, 1);
    assert.is(validation.samples, others.length);
    assert.ok(others.every((row) => row.label !== positive || reaches(row, threshold)));
    for (const row of predictions.filter((row) => row.fold === fold))
      assert.is(row.predicted === positive, reaches(row, threshold));
  }
  const { scored } = await evaluate({ model: out, data: manifest, threshold: "specificity=0.6", device });
  assert.equal([scored.decision.rule, scored.decision.outOfFold], ["specificity=0.6", true]);
});

test("it stays anonymous without the option, until it is told not to be", async () => {
  const namesAnImage = () => rows.some(([image]) => text("report.html").includes(image.split("/").at(-1)));
  await study(STUDY);
  assert.not.ok(namesAnImage());
  await report({ folder: out, device });
  assert.not.ok(namesAnImage());
  await study({ ...STUDY, anonymous: false });
  assert.ok(namesAnImage());
});

test.run();
