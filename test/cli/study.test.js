import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { proposeStudy, StudyData } from "#dist/workflows/steps/study-setup.js";
import { readDesigns } from "#dist/workflows/steps/study-variants.js";
import { StudyFolder } from "#dist/workflows/folders/study-folder.js";
import { MAIN, newFolder, readJson, readLog, refuse, succeed } from "../support/command.js";
import { expectClose } from "../support/expect.js";
import { job } from "../support/jobs.js";
import { dataFolder, manifest, manifestOf, recipeOf, rows } from "./tiny.js";

const CLASSES = ["=1+1", "b, <i>"];
const named = rows.map(([image, paired, label], at) => [
  ...[image, paired, `"${CLASSES[Number(label !== rows[0][2])]}"`],
  `@patient ${Math.floor(at / 4)} ${at % 2}`,
]);
const data = manifestOf(named);
const RECIPE = recipeOf({ validation: 0.2 });
const FLAGS = [...RECIPE, "--folds", "2", "--compare", "none,full"];
const text = (...path) => readFileSync(join(...path), "utf8");
const predictionsIn = (folder) => parse(text(folder, "predictions.csv"), { columns: true });

const out = newFolder();
const printed = JSON.parse(succeed("study", data, ...FLAGS, "--out", out, "--json").stdout);

function copyOfStudy() {
  const copy = newFolder();
  cpSync(out, copy, { recursive: true });
  return copy;
}

test("each variant predicts each sample once, on the same folds, and users' text is no formula", () => {
  const predictions = predictionsIn(out);
  assert.equal(Object.keys(predictions[0]), [
    ...["variant", "fold", "image", "group", "label", "predicted"],
    ...CLASSES.map((name) => `p_${name}`),
  ]);
  const [none, full] = ["none", "full"].map((name) => predictions.filter(({ variant }) => variant === name));
  assert.equal(
    none.map(({ image }) => image),
    rows.map(([image]) => join(dataFolder, image)),
  );
  assert.equal(
    full.map(({ fold }) => fold),
    none.map(({ fold }) => fold),
  );
  assert.equal([none[0].group, none[0].label, none[1].label], ["'@patient 0 0", "'=1+1", CLASSES[1]]);

  assert.equal(printed, readJson(join(out, "metrics.json")));
  const [, { name, pooled }] = printed.variants;
  assert.equal([name, pooled.samples, pooled.byGroup.samples], ["full", 24, 12]);
  const losses = full.map((row) => -Math.log(row[`p_${row.label.replace(/^'/, "")}`]));
  expectClose([pooled.loss], [losses.reduce((a, b) => a + b) / 24], 1e-12);
});

test("a fold's predictions are those of its own run's model, whose epoch was chosen elsewhere", () => {
  const run = join(out, "full", "fold-2");
  const fold = predictionsIn(out).filter((row) => row.variant === "full" && row.fold === "2");
  const predicted = JSON.parse(
    succeed(
      "predict",
      run,
      fold.map(({ image }) => image),
      "--json",
    ).stdout,
  );
  expectClose(
    fold.map((row) => Number(row["p_=1+1"])),
    predicted.map(({ probabilities }) => probabilities["=1+1"]),
    1e-6,
  );
  assert.ok(readLog(run).every(({ validation }) => validation.loss !== printed.variants[1].folds[1].loss));
});

test("--test keeps whole groups out of every fold, and scores them by the mean of the folds' models", () => {
  const study = newFolder();
  const command = ["study", data, ...RECIPE, "--folds", 2, "--no-images", "--out", study];
  const { test, variants } = JSON.parse(succeed(command, "--test", 0.2, "--json").stdout);
  const [folded, kept] = [
    predictionsIn(study),
    parse(text(study, "test-predictions.csv"), { columns: true }),
  ];
  assert.equal([variants[0].pooled.samples, test.variants[0].pooled.samples], [20, 4]);
  assert.equal([folded.length, kept.length], [20, 4]);
  assert.not.ok(kept.some(({ group }) => folded.some((row) => row.group === group)));

  const images = kept.map(({ image }) => image);
  const [first, second] = ["fold-1", "fold-2"].map((fold) =>
    JSON.parse(succeed("predict", join(study, "full", fold), images, "--json").stdout).map(
      ({ probabilities }) => probabilities["=1+1"],
    ),
  );
  expectClose(
    kept.map((row) => Number(row["p_=1+1"])),
    first.map((value, at) => (value + second[at]) / 2),
    1e-6,
  );
  assert.match(text(study, "report.html"), "Of these, 4 images in 2 groups were held out");
  assert.match(text(study, "tables", "test-metrics.csv"), '"full","image",,"accuracy"');
  refuse(command, /test was 0.2, and is now 0/);
});

test("the same command does only what is left, and --task processes share a study", async () => {
  const copy = copyOfStudy();
  rmSync(join(copy, "full"), { recursive: true });
  const checkpoint = join(copy, "none", "fold-1", "checkpoint.safetensors");
  const written = statSync(checkpoint).mtimeMs;
  const command = ["study", data, ...FLAGS, "--out", copy];
  await Promise.all(
    ["3", "4"].map((task) => promisify(execFile)(process.execPath, [MAIN, ...command, "--task", task])),
  );
  rmSync(join(copy, "full", "fold-1"), { recursive: true });
  const { stdout, stderr } = succeed(command, "--no-images");
  assert.equal(stderr.match(/^Run .*/gm), ["Run 3 of 4: full, fold 1"]);
  assert.match(stdout, /full - images alone/);
  assert.equal(
    [out, copy].map((folder) => text(folder, "report.html").includes("data:image/jpeg")),
    [true, false],
  );
  assert.is(statSync(checkpoint).mtimeMs, written);
  assert.is(text(copy, "predictions.csv"), text(out, "predictions.csv"));
});

test("architectures of different image sizes get pictures of their own, the same folds and portable folders", async () => {
  const flags = { recipe: RECIPE[1], folds: 2, compare: ["none", "hybrid:resnet18+resnet50"], imageSize: 32 };
  const [vit, hybrid] = await readDesigns(job, flags);
  const designs = [{ ...vit, architecture: { ...vit.architecture, imageSize: 8 } }, hybrid];
  const studyData = new StudyData(job, { paths: [data] }, designs);
  const [sides, records] = [[], []];
  for (const variant of designs.keys()) {
    const dataset = await studyData.of(variant);
    sides.push((await dataset.picture(dataset.samples[0], "image", "evaluation")).width);
    records.push(
      (await proposeStudy(job, studyData, dataset, { ...flags, seeds: 1, covariate: [], out })).record,
    );
  }
  await studyData.close();
  assert.equal([sides, records[0]], [[8, 32], records[1]]);
  const folder = new StudyFolder(job.platform, out, records[0]);
  assert.is(relative(out, folder.runPath(folder.tasks[3])), join("hybrid-resnet18+resnet50", "fold-2"));
});

test("another study is refused with the difference, and so is a newer or damaged one", () => {
  const copy = copyOfStudy();
  const again = ["study", data, ...FLAGS, "--out", copy];
  refuse(
    [...again, "--epochs", 1, "--folds", 3],
    /folds was 2, and is now 3\n +epochs was 2, and is now 1\nRepeat/,
  );
  refuse(["study", manifestOf(named.slice(1)), ...FLAGS, "--out", copy], /the data has other images/);
  cpSync(join(copy, "none/fold-1/predictions.json"), join(copy, "none/fold-2/predictions.json"));
  refuse(again, /fold-2.predictions\.json: samples: does not fit this study\. Delete the file/);
  writeFileSync(
    join(copy, "study.json"),
    JSON.stringify({ ...readJson(join(out, "study.json")), format: 99 }),
  );
  refuse(again, /study\.json: format: format 99 is newer/);
});

test("what cannot work is refused before anything is written", () => {
  const fresh = join(newFolder(), "study");
  const unpaired = manifestOf(
    rows.map(([image, , label]) => [image, label]),
    "image,label",
  );
  for (const [args, message] of [
    [[data, "--folds", 7], /"=1\+1" has 6 groups.*Pass --folds 6/],
    [[manifestOf(named.slice(0, 8)), "--folds", 2], /With fold \d set aside.*pass --validation 0/],
    [[unpaired, "--compare", "none,full"], /--compare full aligns paired images, and the data has none/],
    [[manifest, "--compare", "none,ful"], /--compare ful, read as --arch ful/],
    [[manifest, "--compare", "none, None"], /names none twice/],
    [[manifest, "--compare", "none,full", "--task", 11], /they are 1 to 10/],
    [[data, "--test", 0.5], /With --test 0.5 held out: .*has 3 groups.*Pass --folds 3/],
  ]) {
    refuse(["study", ...args, ...RECIPE, "--out", fresh], message);
    assert.not.ok(existsSync(fresh));
  }
  mkdirSync(join(fresh, "notes"), { recursive: true });
  refuse(["study", manifest, ...RECIPE, "--out", fresh], /holds files that are not a study's/);
});

test.run();
