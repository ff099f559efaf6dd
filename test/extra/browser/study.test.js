import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import * as assert from "uvu/assert";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { newFolder, succeed } from "../../support/command.js";
import { expectClose } from "../../support/expect.js";
import { browserSuite, textOf } from "./chromium.js";
import {
  check,
  chooseData,
  control,
  endsAs,
  fill,
  start,
  jobEnded,
  pageWith,
  pressOn,
  untrainedModel,
  unzipped,
} from "./steps.js";

const test = browserSuite("the whole job, from a file, by keyboard and at phone width");
const WIDTH = 360;

const [data, unseen] = [join(newFolder(), "pairs"), join(newFolder(), "unseen")];
const manifest = await writeSyntheticData(data, { count: 24, seed: 0, size: 24 });
const unseenManifest = await writeSyntheticData(unseen, { count: 8, seed: 1, size: 24 });
const model = await untrainedModel();
const file = pageWith(model);

const table = (bytes) => parse(bytes, { bom: true, columns: true });

function assertSamePredictions(actual, expected, keys) {
  const outline = (rows) => rows.map((row) => keys.map((key) => row[key]));
  const probabilities = (rows) => rows.map((row) => Number(row["p_synthetic-lobed"]));
  assert.equal(outline(table(actual)), outline(table(expected)));
  expectClose(probabilities(table(actual)), probabilities(table(expected)), 1e-3);
}

test("check, train, threshold, test, study and save give the command line's numbers", async ({ visit }) => {
  const page = await visit(file, { viewport: { width: WIDTH, height: 720 } });
  const press = (selector, key = "Enter") => pressOn(page, selector, key);
  // Typing also chooses in a list.
  const type = async (form, values) => {
    for (const [name, text] of Object.entries(values)) await pressOn(page, control(form, name), ...text);
  };
  const choose = async (selector, folder) => {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(selector, "Space")]);
    await chooser.setFiles(folder);
  };
  const save = async (selector) => {
    const [download] = await Promise.all([page.waitForEvent("download"), press(selector)]);
    await jobEnded(page);
    return readFileSync(await download.path());
  };
  const assertFits = async () =>
    assert.is(await page.evaluate(() => document.documentElement.scrollWidth), WIDTH);

  await page.waitForSelector("#new-run");
  await choose("#data-folder", data);
  await textOf(page, "#data-facts", /has 49 files/);
  await press("#check");
  await textOf(page, "#check-summary", /^No problems. 24 images/);
  // The recipe's own image size is slow to time.
  await page.evaluate(() => document.getElementById("stop").click());
  await jobEnded(page);
  await press("#more-settings summary");
  await type("setup", { epochs: "2", batch: "8", imageSize: "8", validation: "0.25", alignment: "none" });
  // A frozen backbone leaves far fewer kernels to compile.
  await press(control("setup", "freeze"), "End");
  await press("#time-again");
  await textOf(page, "#time-needed", /training 1 model for 2 epochs takes about/);
  await page.waitForFunction(() => document.querySelector("#contact-sheet img")?.naturalWidth > 0);
  await assertFits();
  await press("#start");
  await endsAs(page, /^Trained for 2 epochs/);

  await type("decision-form", { positive: "synthetic-l", rule: "b" });
  await press("#apply-decision");
  await textOf(page, "#decision-facts", /is "synthetic-lobed" once its probability reaches \d/);
  await jobEnded(page);

  await press("#test-details > summary");
  await choose("#test-folder", unseen);
  await textOf(page, "#test-facts", /has 17 files/);
  await press("#score");
  await textOf(page, "#scores caption", /8 images/);
  await jobEnded(page);
  await assertFits();

  const expected = join(newFolder(), "predictions.csv");
  const trained = join(unzipped(await save("#save-model")), "model");
  const { auc } = JSON.parse(
    succeed("evaluate", trained, unseenManifest, "--predictions", expected, "--json").stdout,
  );
  assert.match(await page.textContent("#scores tbody tr"), `AUC${auc.toFixed(3)} 95% CI`);
  assertSamePredictions(await save("#save-predictions"), readFileSync(expected), ["group", "predicted"]);

  await type("predictor-form", { imageKind: "<b>blobs" });
  const predictor = join(newFolder(), "predictor.html");
  writeFileSync(predictor, await save("#save-predictor"));
  const colleague = await visit(`file://${predictor}`);
  await textOf(colleague, "#model-facts", /tells apart .*synthetic-lobed/);
  const card = await colleague.textContent("main");
  for (const words of ["<b>blobs", auc.toFixed(3)]) assert.match(card, words);
  assert.match(await page.textContent("#predictor-notes"), "“Where the data came from”");
  await colleague.close();

  await press("#study-details > summary");
  await type("study-form", { folds: "2", compared: "w" });
  for (const variant of ["none", "global"]) await press(`#study-form [value="${variant}"]`, "Space");
  await textOf(page, "#study-time", /training 4 models/);
  await assertFits();
  await press("#start-study");
  await endsAs(page, /^A study of 4 models/);
  await assertFits();

  const out = newFolder();
  const { variants } = JSON.parse(
    succeed(
      ["study", manifest, "--recipe", "robust", "--init", model, "--out", out, "--json"],
      ["--epochs", 2, "--batch", 8, "--validation", 0.25, "--folds", 2, "--compare", "none,global"],
      [
        "--positive",
        "synthetic-lobed",
        "--threshold",
        "youden",
        "--image-size",
        8,
        "--freeze",
        "backbone",
        "--precision",
        "f32",
      ],
    ).stdout,
  );
  assertSamePredictions(
    readFileSync(join(unzipped(await save("#save-predictions")), "predictions/predictions.csv")),
    readFileSync(join(out, "predictions.csv")),
    ["variant", "fold", "group", "label"],
  );
  const report = String(await save("#save-report"));
  for (const { withinFolds } of variants) {
    assert.match(report, withinFolds.auc.value.toFixed(3));
    assert.match(await page.textContent("#scores tbody tr"), withinFolds.auc.value.toFixed(3));
  }
  assert.is(readFileSync(join(unzipped(await save("#save-tables")), "report/report.html"), "utf8"), report);
});

test("a model that cannot take the chosen alignment is compared without it", async ({ visit }) => {
  const page = await visit(file);
  await chooseData(page, data);
  await check(page);
  await page.check(`${control("setup", "kind")}[value="study"]`);
  await fill(page, "setup", { folds: 2, compared: "models" });
  for (const entry of ["pretrained=robust", "resnet18+scratch", "vit_wee_patch16_reg1_gap_256+scratch"])
    await page.check(`#setup [value="${entry}"]`);
  await start(page, { imageSize: 32, alignment: "global" });
  const facts = await textOf(page, "#run-facts", /comparing/);
  assert.match(facts, "pretrained, resnet18+scratch+none and vit_wee_patch16_reg1_gap_256+scratch+none");
});

test.run();
