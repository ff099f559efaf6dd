import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import * as assert from "uvu/assert";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { newFolder, refuse, succeed } from "../../support/command.js";
import { expectClose } from "../../support/expect.js";
import { browserSuite, textOf } from "./chromium.js";
import {
  checked,
  chooseData,
  control,
  endsAs,
  fill,
  focusedId,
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

/** The matrix, the rates and the mistakes are counted here from the command line's predictions. */
async function assertExplorerFollows(page, rows) {
  const classes = ["synthetic-lobed", "synthetic-smooth"];
  const assertShows = async (answerOf) => {
    const counts = classes.flatMap((label) =>
      classes.map((answer) => rows.filter((row) => row.label === label && answerOf(row) === answer).length),
    );
    await textOf(page, "#rates", new RegExp(`finds ${25 * counts[0]}% of .* clears ${25 * counts[3]}% of`));
    assert.equal((await page.locator("#confusion tbody td").allTextContents()).map(Number), counts);
    assert.is(await page.locator("#mistakes li").count(), Math.min(6, counts[1] + counts[2]));
  };
  await assertShows((row) => row.predicted);

  const probabilityOf = (row) => Number(row["p_synthetic-lobed"]);
  const second = rows.map(probabilityOf).sort((a, b) => b - a)[1];
  await pressOn(page, "#threshold", "End", "Home", "ArrowRight", "ArrowRight");
  await assertShows((row) => classes[probabilityOf(row) >= second ? 0 : 1]);

  await page.locator(".roc").scrollIntoViewIfNeeded();
  const curve = await page.locator(".roc .chance").boundingBox();
  await page.mouse.move(curve.x + curve.width / 2, curve.y + curve.height / 2);
  await page.mouse.down();
  await page.mouse.move(curve.x + curve.width, curve.y);
  await page.mouse.up();
  await assertShows(() => classes[0]);
  await page.waitForFunction(() => document.querySelector("#mistakes canvas").width === 24);

  await page.click("#reset-threshold");
  await assertShows((row) => row.predicted);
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

  await page.waitForSelector("#welcome");
  await assertFits();
  await choose("#data-folder", data);
  assert.match(await checked(page), /^24 images/);
  // The quick model's frozen backbone leaves far fewer kernels to compile.
  await press(`${control("setup", "kind")}:checked`, "ArrowDown");
  await press("#more-settings > summary");
  await type("setup", {
    epochs: "2",
    test: "0",
    validation: "25",
    imageSize: "8",
    batch: "8",
    alignment: "none",
  });
  await press("#time-it");
  await textOf(page, "#time-needed", /Training 1 model takes about/);
  await press("#contact-details > summary");
  await page.waitForFunction(() => document.querySelector("#contact-sheet img")?.naturalWidth > 0);
  await assertFits();
  await press("#start");
  await endsAs(page, /^Trained for 2 epochs/);

  assert.is(await focusedId(page), "run-name");
  assert.is(await page.textContent("#verdict"), "The model has not been tested.");

  await press("#decision-details > summary");
  await type("decision-form", { positive: "synthetic-l", rule: "b" });
  await press("#apply-decision");
  await textOf(page, "#decision-facts", /is "synthetic-lobed" once its probability reaches \d/);
  await jobEnded(page);
  assert.is(await focusedId(page), "apply-decision");

  await press("#test-details > summary");
  await choose("#test-folder", unseen);
  await textOf(page, "#test-facts", /has 17 files/);
  await press("#score");
  await textOf(page, "#scored-on", /8 images/);
  await jobEnded(page);
  await assertFits();

  const expected = join(newFolder(), "predictions.csv");
  const trained = join(unzipped(await save("#save-model")), "model");
  const { auc } = JSON.parse(
    succeed("evaluate", trained, unseenManifest, "--predictions", expected, "--json").stdout,
  );
  assert.match(await page.textContent("#scores"), `AUC${auc.toFixed(3)} 95% CI`);
  assertSamePredictions(await save("#save-predictions"), readFileSync(expected), ["group", "predicted"]);

  await assertExplorerFollows(page, table(readFileSync(expected)));

  await press("#predictor-form summary");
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
      ["study", manifest, "--init", model, "--out", out, "--json"],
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
    assert.match(await page.textContent("#comparison"), withinFolds.auc.value.toFixed(3));
  }
  assert.is(readFileSync(join(unzipped(await save("#save-tables")), "report/report.html"), "utf8"), report);
});

test("an objective that a model cannot take is refused, as the command line refuses it", async ({
  visit,
}) => {
  const cause = "compares a ViT's tokens, which resnet18 lacks";
  const compare = ["--compare", "pretrained=auto,resnet18+scratch", "--alignment", "global"];
  refuse(["study", manifest, "--init", model, "--out", newFolder(), ...compare], cause);

  const page = await visit(file);
  await chooseData(page, data);
  await page.check(control("setup", "isStudy"));
  await fill(page, "setup", { folds: 2, compared: "models" });
  for (const label of ["the pretrained model", "resnet18, from scratch"])
    await page.getByLabel(label, { exact: true }).check();
  await start(page, { imageSize: 32, alignment: "global" });
  assert.match(await page.textContent("#setup-error"), `${cause}. Use “Alignment” at none.`);
});

test.run();
