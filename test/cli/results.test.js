// Operating points, leaks, other data and anonymous reports, from the command line to the files.
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { bestEpoch } from "#dist/train/run.js";
import { newFolder, readJson, readLog, refuse, succeed } from "../support/command.js";
import { expectClose } from "../support/expect.js";
import { dataFolder, manifest, manifestOf, recipeOf, rows } from "./tiny.js";

const POSITIVE = "synthetic-lobed";
const RECIPE = recipeOf({ validation: 0.2, test: 0.25 });
const DECISION = ["--positive", POSITIVE, "--threshold", "sensitivity=0.95"];
const json = (...args) => JSON.parse(succeed(...args, "--json").stdout);
const csvOf = (text) => parse(text, { bom: true, columns: true });
const textOf = (folder) =>
  readFileSync(join(folder, "report.html"), "utf8")
    .replace(/<[^>]*>/g, "")
    .replace(/\s+/g, " ");

// Another hospital: other images, and a sheet with a column of its own.
const farFolder = newFolder();
const farRows = csvOf(readFileSync(await writeSyntheticData(farFolder, { count: 6, seed: 1, size: 24 })));
const far = join(farFolder, "hospital-b.csv");
const farLines = farRows.map(({ image, label }, at) => [
  image,
  label,
  `Ferreira-${at}`,
  at < 5 ? "north" : "Okafor",
]);
writeFileSync(far, ["image,label,group,Site", ...farLines].join("\n"));

const run = newFolder();
let plain, decided;
test.before(() => {
  plain = json("train", manifest, "--out", run, RECIPE);
  decided = json("train", manifest, "--out", run, RECIPE, DECISION, "--abstain", 0.25);
});

test("a finished run takes an operating point without training again, and its test is scored by it", () => {
  assert.equal([plain.decision, plain.test.operatingPoint], [undefined, undefined]);
  assert.equal([decided.epochs, decided.validation], [plain.epochs, plain.validation]);
  const { decision } = readJson(join(run, "model/config.json")).lumengrad;
  assert.equal(decided.decision, decision);
  assert.equal(
    [decision.validation.sensitivity, decided.test.operatingPoint.threshold],
    [1, decision.threshold],
  );
  refuse(["train", manifest, "--out", newFolder(), ...RECIPE, "--threshold", "youden"], /needs --positive/);
});

test("evaluate and predict answer by the stored threshold, and evaluate by any column", () => {
  const file = join(newFolder(), "predictions.csv");
  const { operatingPoint, subgroups, warnings } = json(
    "evaluate",
    run,
    far,
    "--predictions",
    file,
    "--by",
    "site",
  );
  const written = csvOf(readFileSync(file));
  const isPositive = (row) => Number(row[`p_${POSITIVE}`]) >= operatingPoint.threshold;
  assert.match(Object.keys(written[0]).join(), /^image,group,label,predicted,p_[^,]+,p_[^,]+,answer$/);
  assert.equal(
    written.map(({ predicted }) => predicted === POSITIVE),
    written.map(isPositive),
  );
  const positives = written.filter(({ label }) => label === POSITIVE);
  assert.is(operatingPoint.sensitivity, positives.filter(isPositive).length / positives.length);
  assert.equal(
    subgroups.map(({ value, samples }) => [value, samples]),
    [
      ["Okafor", 1],
      ["north", 5],
    ],
  );
  assert.not.match(warnings.join(), /leak/i);
  assert.equal(
    json(
      "predict",
      run,
      written.map(({ image }) => image),
    ).map(({ label }) => label),
    written.map(({ predicted }) => predicted),
  );
  refuse(["evaluate", run, far, "--predictions", far], /would replace the data's own sheet/);
});

test("a rule given to evaluate is met on the run's validation groups, not on what is scored", () => {
  const { threshold } = json("evaluate", run, far, DECISION).operatingPoint;
  assert.is(threshold, decided.decision.threshold);
  const copy = newFolder();
  cpSync(join(run, "model"), copy, { recursive: true });
  refuse(
    ["evaluate", copy, far, ...DECISION],
    /chosen on a run's validation groups, never on what is scored/,
  );
});

test("what a starting model saw is kept out of the test, or else named, through every generation", () => {
  const [child, grandchild] = [newFolder(), newFolder()];
  const { stdout, stderr } = succeed(
    "train",
    manifest,
    "--out",
    child,
    RECIPE,
    "--init",
    run,
    "--seed",
    5,
    "--json",
  );
  assert.match(stderr, "The starting model has seen some of this data");
  assert.not.match(JSON.parse(stdout).warnings.join(), /leak/i);
  const [own, parent] = readJson(join(child, "recipe.json")).run.lineage;
  assert.equal(own.test, parent.test);

  // Without the one test that both have kept clear, there is nothing left to hold out that they did not see.
  const digestOf = (image) =>
    createHash("sha256")
      .update(readFileSync(join(dataFolder, image)))
      .digest("hex");
  const seen = manifestOf(rows.filter(([image]) => !own.test.images.includes(digestOf(image).slice(0, 16))));
  const { warnings } = json("train", seen, "--out", grandchild, RECIPE, "--init", join(child, "model"));
  assert.match(warnings[0], /^Leak: \d+ of the \d+ test images (trained|served)/);
  assert.is(readJson(join(grandchild, "recipe.json")).run.lineage.length, 3);
  succeed("report", grandchild, "--no-images");
  assert.match(textOf(grandchild), warnings[0]);
  assert.not.match(textOf(grandchild), "used neither to train");
  assert.match(succeed("evaluate", run, manifest).stderr, /Warning: Leak: 14 of the 24 images trained/);
});

test("an anonymous report sets other data beside the test, and no file of it holds an id, a name or a path", () => {
  const out = newFolder();
  succeed("report", run, far, "--out", out, "--anonymous", "--by", "site");
  assert.match(textOf(out), /held-out test groups: 6 images.*Scored on other data: 6 images/);
  const rates = csvOf(readFileSync(join(out, "tables/operating-point.csv"))).filter(
    ({ by, metric }) => by === "image" && metric === "sensitivity",
  );
  assert.equal(
    rates.map(({ set }) => set),
    ["test", "external"],
  );
  assert.is(Number(rates[0].value), decided.test.operatingPoint.sensitivity);

  const secrets = [
    ...[run, dataFolder, farFolder, manifest, far].map((path) => basename(path)),
    ...rows.flatMap(([image, paired, , group]) => [basename(image), basename(paired), group]),
    ...["Ferreira", "Okafor", "data:image", "<img"],
  ];
  const files = readdirSync(out, { recursive: true }).filter((name) => statSync(join(out, name)).isFile());
  assert.ok(files.length > 15);
  for (const name of files) {
    const text = readFileSync(join(out, name), "utf8");
    assert.equal(
      secrets.filter((secret) => text.includes(secret)),
      [],
      name,
    );
  }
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
  succeed("report", study, far);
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
