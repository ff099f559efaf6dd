import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import * as root from "#dist/index.js";
import * as node from "#dist/node/index.js";
import { newFolder } from "../support/command.js";
import { assertKeeps, copyOf, data, expected, images, recipe } from "../support/released.js";

const { check, evaluate, predict, study, train } = node;
const device = await node.openDevice({ precision: "f32" });
test.after(() => device.destroy());

test("every released export is still there", () => {
  for (const [name, module] of Object.entries({ root, ops: root.ops, node }))
    for (const key of expected.exports[name])
      assert.type(module[key], key === "ops" ? "object" : "function", key);
});

test("a released ViT predicts and scores as it did", async () => {
  assertKeeps(await predict({ model: "vit", images, device }), expected.vit);
  assertKeeps(await evaluate({ model: "vit", data, device }), expected.evaluate);
});

test("check finds what it found", async () => {
  const found = await check({ data, recipe, estimate: false, sheet: join(newFolder(), "sheet.png"), device });
  assertKeeps({ ...found, sheet: "sheet.png" }, expected.check);
});

test("a released run resumes within its epoch, and ends as it did", async () => {
  const [out, said] = [copyOf("run"), []];
  const onEvent = ({ text }) => said.push(text);
  const result = await train({ data, recipe, init: "vit", validation: 0.2, seed: 1, out, device, onEvent });
  assert.ok(said.includes("Resuming after step 1 of epoch 2."));
  assertKeeps({ ...result, model: "model" }, expected.train);
  assertKeeps(await predict({ model: out, images, device }), expected.run);
});

test("a released study does the run that it lacks, and has the results that it had", async () => {
  const [out, said] = [copyOf("study"), []];
  const onEvent = ({ text }) => said.push(text);
  assertKeeps(await study({ data, recipe, folds: 2, images: false, out, device, onEvent }), expected.study);
  assert.ok(said.includes("Finished already: 1 of 2 runs."));
  const rowsOf = (file) => parse(readFileSync(file), { columns: true, cast: true });
  assertKeeps(rowsOf(join(out, "predictions.csv")), rowsOf("study-predictions.csv"));
});

test.run();
