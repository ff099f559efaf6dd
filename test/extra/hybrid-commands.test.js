import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { dataFolder, manifest, manifestOf, rows } from "../cli/tiny.js";
import { newFolder, readJson, readLog, readTensors, succeed } from "../support/command.js";

const SMALL = ["--recipe", "cervical-hybrid", "--image-size", 32, "--test", 0];

function train(data, ...flags) {
  const run = newFolder();
  succeed("train", data, SMALL, "--out", run, flags.flat());
  return run;
}

// Five samples in batches of two: batch norm cannot take the last one alone.
const few = manifestOf(rows.slice(0, 5));
const resnet = train(
  few,
  "--arch",
  "resnet18",
  "--init",
  "none",
  "--augment",
  "none",
  "--validation",
  0,
  "--batch",
  2,
  "--epochs",
  1,
);
const start = readTensors(join(resnet, "model", "model.safetensors"));

test("a CNN trains, and is saved under timm's names with its running statistics", () => {
  assert.is(readJson(join(resnet, "model", "config.json")).architecture, "resnet18");
  assert.equal(start.get("fc.weight").shape, [2, 512]);
  assert.ok(start.get("layer4.1.bn2.running_var").values.every((value) => value !== 1));
});

test("features computed once give the run that computes them in each step", () => {
  const flags = ["--arch", "hybrid", "--init", resnet, "--epochs", 2, "--validation", 0.25, "--batch", 8];
  const data = manifestOf(rows.slice(0, 8));
  const [once, always] = ["backbone", 8].map((freeze) => train(data, flags, "--freeze", freeze));
  readLog(once).forEach(({ losses, validation }, epoch) => {
    const other = readLog(always)[epoch];
    assert.ok(Math.abs(losses.image - other.losses.image) < 1e-3, "the training loss");
    assert.ok(Math.abs(validation.loss - other.validation.loss) < 1e-3, "the validation loss");
  });

  const saved = readTensors(join(once, "model", "model.safetensors"));
  for (const name of ["bn1.running_mean", "layer4.1.conv2.weight"]) {
    assert.equal(
      saved.get(`backbones.resnet18.${name}`).values.subarray(0, 64),
      start.get(name).values.subarray(0, 64),
    );
  }
  const predicted = JSON.parse(succeed("predict", once, join(dataFolder, rows[0][0]), "--json").stdout);
  assert.ok(Math.abs(Object.values(predicted[0].probabilities).reduce((a, b) => a + b) - 1) < 1e-5);
});

test("check draws the copies and times a hybrid", () => {
  const flags = ["--arch", "hybrid", "--init", resnet, "--freeze", "backbone", "--json"];
  const { estimate } = JSON.parse(succeed("check", manifest, SMALL, flags).stdout);
  assert.ok(estimate.seconds > 0 && estimate.parts === 1);
});

test.run();
