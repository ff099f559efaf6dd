// Operating points beyond train and evaluate: chosen later, in heat maps, and in a study's folds.
import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bestEpoch } from "#dist/train/run.js";
import {
  csvOf,
  DECISION,
  far,
  farFolder,
  farRows,
  json,
  POSITIVE,
  RECIPE,
  textOf,
} from "../cli/other-hospital.js";
import { dataFolder, manifest, recipeOf, rows } from "../cli/tiny.js";
import { newFolder, readJson, readLog, refuse, succeed } from "../support/command.js";
import { expectClose } from "../support/expect.js";

const run = newFolder();
const decided = json("train", manifest, "--out", run, RECIPE, DECISION);

test("a rule given to evaluate is met on the run's validation groups, not on what is scored", () => {
  const { threshold } = json("evaluate", run, far, DECISION).operatingPoint;
  assert.is(threshold, decided.decision.threshold);
  const copy = newFolder();
  cpSync(join(run, "model"), copy, { recursive: true });
  refuse(
    ["evaluate", copy, far, "--threshold", "youden"],
    /chosen on a run's validation groups, never on what is scored/,
  );
});

test("explain follows a threshold that overrules the likeliest class", () => {
  const [model, answered, asked] = [newFolder(), newFolder(), newFolder()];
  cpSync(join(run, "model"), model, { recursive: true });
  const image = join(farFolder, farRows[0].image);
  const [{ probabilities }] = json("predict", model, image);
  const [unlikely] = Object.keys(probabilities).filter((name) => probabilities[name] < 0.5);
  const config = readJson(join(model, "config.json"));
  config.lumengrad.decision = { temperature: 1, positive: unlikely, threshold: 1e-6 };
  writeFileSync(join(model, "config.json"), JSON.stringify(config));
  assert.is(csvOf(succeed("explain", model, image, "--out", answered).stdout)[0].label, unlikely);
  succeed("explain", model, image, "--out", asked, "--class", unlikely);
  const mapsIn = (folder) =>
    readdirSync(folder)
      .sort()
      .map((name) => readFileSync(join(folder, name), "base64"));
  assert.equal(mapsIn(answered), mapsIn(asked));
});

test("a study's folds each have a threshold, and score and predict together; it can move and be sorted anew", () => {
  const [before, after] = [newFolder(), join(newFolder(), "moved")];
  cpSync(dataFolder, join(before, "data"), { recursive: true });
  const sheetIn = (folder) => join(folder, "data", basename(manifest));
  const command = [
    "study",
    sheetIn(before),
    "--out",
    join(before, "study"),
    "--folds",
    2,
    ...recipeOf({ validation: 0.2 }),
  ];
  succeed(command, "--no-images");
  const { variants, primary } = json(command, DECISION, "--primary", "sensitivity");
  const metrics = readFileSync(join(before, "study/tables/metrics.csv"), "utf8");

  renameSync(before, after);
  const study = join(after, "study");
  const folds = [1, 2].map((fold) => join(study, variants[0].name, `fold-${fold}`));
  const thresholds = folds.map(
    (fold) => readJson(join(fold, "model/config.json")).lumengrad.decision.threshold,
  );
  for (const row of csvOf(readFileSync(join(study, "predictions.csv"))))
    assert.is(row.predicted === POSITIVE, Number(row[`p_${POSITIVE}`]) >= thresholds[row.fold - 1]);
  const [together, ...apart] = [study, ...folds].map(
    (model) => json("predict", model, join(farFolder, farRows[0].image))[0].probabilities[POSITIVE],
  );
  expectClose([together], [(apart[0] + apart[1]) / 2], 1e-12);

  writeFileSync(sheetIn(after), ["image,paired,label,group", ...[...rows].reverse()].join("\n"));
  succeed("report", study, far, "--images");
  assert.is(readFileSync(join(study, "tables/metrics.csv"), "utf8"), metrics);
  assert.is(primary, "sensitivity");
  assert.match(
    textOf(study),
    /primary metric is sensitivity for.*by the mean of the folds&#39; models: 6 images/,
  );
  assert.match(textOf(study).split("Heat maps").at(2), /(?=.*fold 1)(?=.*fold 2)/);
});

test("a weighted run logs its weighted loss, and keeps the epoch where that is lowest", () => {
  const out = newFolder();
  const classWeights = Object.fromEntries(rows.map(([, , label]) => [label, label === POSITIVE ? 9 : 1]));
  const { chosenBy } = json("train", manifest, "--out", out, recipeOf({ validation: 0.2, classWeights }));
  const log = readLog(out);
  assert.is(chosenBy, "weighted validation loss");
  assert.is.not(log[0].validation.weightedLoss, log[0].validation.loss);
  const crossed = [
    [1, 2],
    [2, 1],
  ].map(([loss, weightedLoss], at) => ({ epoch: at + 1, validation: { loss, weightedLoss } }));
  assert.is(bestEpoch(crossed, { validation: 0.2 }).epoch, 2);
});

test.run();
