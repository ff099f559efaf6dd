// fixtures/version-0.1 was written by that release, from synthetic pairs. It is never made again: a release
// that changes a format adds a folder beside it.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { decodeSafetensors, encodeSafetensors } from "#dist/models/io/safetensors.js";
import { FIXTURES, newFolder, readJson, readLog, refuse, succeed } from "../support/command.js";
import { expectClose } from "../support/expect.js";

const OLD = join(FIXTURES, "version-0.1");
const DATA = join(OLD, "data", "synthetic.csv");
const expected = readJson(join(OLD, "expected.json"));

function copyOfRun() {
  const run = newFolder();
  cpSync(join(OLD, "run"), run, { recursive: true });
  return run;
}

const resume = (run) => ["train", DATA, "--recipe", join(OLD, "recipe.json"), "--out", run];

function probabilitiesOf(model) {
  const predictions = JSON.parse(succeed("predict", model, join(OLD, "data", "image"), "--json").stdout);
  return predictions.flatMap(({ probabilities }) => Object.values(probabilities));
}

test("version 0.1's model predicts what it did", () =>
  expectClose(probabilitiesOf(join(OLD, "run", "model")), expected.saved, 1e-5));

test("version 0.1's run resumes within its epoch, and ends as it did", () => {
  const run = copyOfRun();
  assert.match(succeed(resume(run)).stderr, "Resuming after step 1 of epoch 2.");
  expectClose(
    readLog(run).flatMap(({ losses }) => Object.values(losses)),
    expected.losses,
    1e-4,
  );
  expectClose(probabilitiesOf(run), expected.finished, 1e-4);
});

test("a newer checkpoint, model or recipe is refused by name", () => {
  const run = copyOfRun();
  const rewrite = (file, change) => writeFileSync(join(run, file), change(readFileSync(join(run, file))));
  const newer = (text) => String(text).replace(/"format": \d+/, '"format": 99');

  rewrite("checkpoint.safetensors", (bytes) =>
    encodeSafetensors(decodeSafetensors(bytes, "").weights, { lumengrad: '{"format": 99}' }),
  );
  refuse(resume(run), /checkpoint.safetensors.*format 99 is newer/);
  rewrite("model/config.json", newer);
  refuse(["evaluate", run, DATA], /config.json.*format 99 is newer/);
  rewrite("recipe.json", newer);
  refuse(resume(run), /recipe.json: "format".*newer/);
});

test.run();
