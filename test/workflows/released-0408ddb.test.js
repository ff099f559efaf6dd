// What commit 0408ddb wrote. It is never made again: a release that changes a format adds a folder.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import * as root from "#dist/index.js";
import * as node from "#dist/node/index.js";
import { nodePlatform } from "#dist/node/platform.js";
import { study as studyOn } from "#dist/workflows/study.js";
import { train as trainOn } from "#dist/workflows/train.js";
import { FIXTURES, readJson } from "../support/command.js";
import { errorOf } from "../support/expect.js";
import { assertKeeps, copyOf, images, recipe } from "../support/released.js";

process.chdir(join(FIXTURES, "0408ddb"));
const [data, expected] = ["data.csv", readJson("expected.json")];
const { evaluate, predict, study, train } = node;
const device = await node.openDevice({ precision: "f32" });
test.after(() => device.destroy());

const RUN = { data, recipe, init: "parent", validation: 0.2, test: 0.2, seed: 1, device };
const STUDY = { data, recipe, folds: 2, images: false, device };
const rowsOf = (file) => parse(readFileSync(file), { columns: true, cast: true });

/** A platform that dies before it writes a file of this name. */
function dyingBefore(name) {
  const { storage } = nodePlatform;
  const write = (path, content) =>
    path.endsWith(name) ? Promise.reject(new Error("killed")) : storage.write(path, content);
  return { ...nodePlatform, storage: { ...storage, write } };
}

test("every released export is still there", () => {
  for (const [name, module] of Object.entries({ root, ops: root.ops, node }))
    for (const key of expected.exports[name]) assert.ok(module[key], key);
});

test("a standardised model with an operating point predicts as it did, and knows what it trained on", async () => {
  assertKeeps(await predict({ model: "parent", images, device }), expected.parent);
  const { warnings, loss } = await evaluate({ model: "parent", data, resplit: true, device });
  assertKeeps(loss, expected.evaluate.loss);
  assert.is(warnings[0], expected.evaluate.warnings[0]);
});

test("a run resumes with the groups and splits that it had, even after a kill while it was migrated", async () => {
  const out = copyOf("run");
  assert.is((await errorOf(trainOn(dyingBefore("recipe.json"), { ...RUN, out }))).message, "killed");
  assert.ok(readFileSync(join(out, "recipe.json")).equals(readFileSync("run/recipe.json")));
  assertKeeps({ ...(await train({ ...RUN, out })), model: "model" }, expected.train);
  assertKeeps(await predict({ model: out, images, device }), expected.run);
  assert.is(
    rowsOf(join(out, "samples.csv")).filter(({ split }) => split === "test").length,
    expected.train.test.samples,
  );
  // Now it has today's record, and needs none of its options repeated.
  assertKeeps({ ...(await train({ data, out, device })), model: "model" }, expected.train);
});

test("a study that was stopped while it was given more epochs ends as it would have", async () => {
  const [out, trained] = [copyOf("study"), []];
  assert.is((await errorOf(studyOn(dyingBefore("study.json"), { ...STUDY, out }))).message, "killed");
  const onEvent = ({ kind, epoch }) => kind === "epoch" && trained.push(epoch);
  assertKeeps(await study({ ...STUDY, out, onEvent }), expected.study);
  assert.equal(trained, [3, 4]);
  assertKeeps(rowsOf(join(out, "predictions.csv")), rowsOf("study-predictions.csv"));
  const shorter = join(out, "full/fold-2/epochs-2");
  assert.ok(existsSync(join(shorter, "predictions.json")));
  const weights = [shorter, "study/full/fold-2/model"].map((model) =>
    readFileSync(join(model, "model.safetensors")),
  );
  assert.ok(weights[0].equals(weights[1]));
  assert.match(
    readFileSync(join(out, "report.html"), "utf8"),
    "first planned for 2 epochs, and later extended to 4",
  );
});

test.run();
