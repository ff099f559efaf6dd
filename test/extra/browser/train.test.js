import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import * as assert from "uvu/assert";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { folderWith, pictureOf, png } from "../../data/support.js";
import { PINK, svs } from "../../slides/support.js";
import { bytesOf as bytesOfCheckpoint } from "../../models/files/checkpoints.js";
import { FIXTURES, newFolder, readJson, succeed } from "../../support/command.js";
import { expectClose } from "../../support/expect.js";
import { browserSuite, downloaded, textOf } from "./chromium.js";
import {
  checked,
  chooseData,
  endsAs,
  fill,
  pageWith,
  start,
  unfold,
  untrainedModel,
  unzipped,
} from "./steps.js";
import { fillStore } from "./store.js";

const test = browserSuite("training in the page");
const MARKUP = "<img src=x>";
/** Nearly all of a run's time here goes to compiling kernels, and these need few. */
const QUICK = { imageSize: 8, alignment: "none", test: 0 };
const QUICKEST = { ...QUICK, epochs: 1, freeze: "backbone" };

const data = join(newFolder(), "pairs");
const manifest = await writeSyntheticData(data, { count: 24, seed: 0, size: 24 });
writeFileSync(manifest, readFileSync(manifest, "utf8").replaceAll("synthetic-lobed", MARKUP));
const [header, ...rows] = readFileSync(manifest, "utf8").trim().split("\n");
const file = pageWith(await untrainedModel());

function copyOfData(change = () => {}) {
  const copy = join(newFolder(), "copy");
  cpSync(data, copy, { recursive: true });
  change(copy);
  return copy;
}

const writeSheet = (folder, name, lines) => writeFileSync(join(folder, name), lines.join("\n"));
const runNames = (page) => page.locator("#run-list strong").allTextContents();
const factsOf = (page) => unfold(page, "facts-details").then(() => page.textContent("#run-facts"));
const savedModel = async (page) => join(unzipped(await downloaded(page, "#save-model")), "model");
const weightsOf = (model) => readFileSync(join(model, "model.safetensors"));

test("a run outlasts a reload, every tab follows it, and it shows and gives its kept epoch", async ({
  visit,
}) => {
  // The validation rows have each other's labels, so the longer it learns, the worse it does on them.
  const labels = [...new Set(rows.map((row) => row.split(",")[2]))];
  const misled = rows.slice(18).map((row) => {
    const [image, paired, label, group] = row.split(",");
    return [image, paired, labels.find((other) => other !== label), group].join();
  });
  const withSplit = (copy) =>
    writeSheet(copy, "synthetic.csv", [
      `${header},split`,
      ...rows.slice(0, 18).map((row) => `${row},train`),
      ...misled.map((row) => `${row},validation`),
    ]);
  const folder = copyOfData(withSplit);
  const prepare = async (page) => {
    await chooseData(page, folder);
    assert.match(await checked(page), "6 for validation");
  };

  const page = await visit(file);
  const otherTab = await visit(file, { session: page.context() });
  otherTab.on("dialog", (dialog) => dialog.accept());
  await prepare(otherTab);
  await prepare(page);
  await start(page, { ...QUICK, name: "first", epochs: 8, batch: 6, lr: 0.02 });
  // From within the page, or the run might be over before the click arrives.
  await page.waitForFunction(
    () => {
      if (!/^Training: [2-7]/.test(document.getElementById("run-status")?.textContent)) return false;
      document.getElementById("pause").click();
      return true;
    },
    null,
    { polling: 10 },
  );
  assert.is(await page.textContent("#activity-status"), "Paused");
  const facts = await factsOf(page);
  assert.match(facts, "8 epochs, batch 6, learning rate 0.02");
  assert.match(facts, MARKUP);

  await otherTab.click("#run-list button");
  await textOf(otherTab, "#run-status", /^Training: [2-7] of 8 epochs done, in another tab$/);
  assert.ok(await otherTab.isDisabled("#delete-run"));
  assert.is(await otherTab.locator("#resume, #save-model").count(), 0);

  await page.reload();
  const stopped = await textOf(page, "#run-status", /^Stopped after [1-7] of 8 epochs/);
  await textOf(otherTab, "#run-status", stopped);
  assert.is(await factsOf(page), facts);
  const swapped = copyOfData((copy) => {
    withSplit(copy);
    cpSync(join(data, "paired"), join(copy, "image"), { recursive: true });
  });
  await page.setInputFiles("#run-folder", swapped);
  await textOf(page, "#run-error", /not the images, labels and groups that the run began with/);
  await page.setInputFiles("#run-folder", folder);
  await page.waitForSelector("#folder-needed", { state: "hidden" });
  await page.click("#resume");
  await endsAs(page, /^Trained for 8 epochs/);

  const model = await savedModel(page);
  const sheetFolder = copyOfData((copy) => writeSheet(copy, "misled.csv", [header, ...misled]));
  const scores = JSON.parse(succeed("evaluate", model, join(sheetFolder, "misled.csv"), "--json").stdout);
  await unfold(page, "training-details");
  const [kept, legend] = await page.locator("#kept-epoch, #validation-curves .legend").allTextContents();
  assert.match(kept, /^The model kept is that of epoch [1-6],/);
  assert.match(kept, `accuracy is ${Number((100 * scores.accuracy).toFixed(1))}%`);
  const [, accuracy, auc] = legend.match(/accuracy ([\d.]+)%AUC ([\d.]+)/);
  expectClose([accuracy / 100, Number(auc)], [scores.accuracy, scores.auc], 1e-3);

  await textOf(otherTab, "#run-status", /^Trained for 8 epochs/);
  await otherTab.click("#show-new-run");
  await start(otherTab, { ...QUICKEST, name: "first", batch: 6 });
  await endsAs(otherTab, /^Trained for 1 epoch/);
  assert.not.ok(weightsOf(await savedModel(otherTab)).equals(weightsOf(model)));
  assert.ok(weightsOf(await savedModel(page)).equals(weightsOf(model)));
  await otherTab.click("#run-list li:last-child button");
  assert.is(await factsOf(otherTab), facts);
  await otherTab.click("#delete-run");
  await textOf(otherTab, "#run-name", /first 2/);
  await page.waitForSelector("#run-list li:nth-child(2)", { state: "detached" });
  assert.equal(await runNames(page), ["first 2"]);
  assert.is(await page.locator('img[src="x"]').count(), 0);
});

test("the check lists every problem in a folder, and Start is off", async ({ visit }) => {
  const page = await visit(file);
  const broken = copyOfData((copy) => {
    rmSync(join(copy, "image/synthetic-0-0001.png"));
    writeFileSync(join(copy, "paired/synthetic-0-0002.png"), "");
  });
  await chooseData(page, broken);
  assert.match(await checked(page), /^2 problems to fix/);
  const message = await page.textContent("#check-problems");
  assert.match(message, /synthetic.csv, row 3: copy\/image\/synthetic-0-0001.png is not in the chosen/);
  assert.match(message, /synthetic.csv, row 4: copy\/paired\/synthetic-0-0002.png is empty/);
  assert.ok(await page.isDisabled("#start"));
});

test("of a sheet's own headings only the doubtful are asked about, and its split and a test sheet are used", async ({
  visit,
}) => {
  const page = await visit(file);
  const folder = copyOfData((copy) => {
    const headings = "Photo,Dermoscopy,Diagnosis,Patient ID";
    const withSplit = rows.slice(0, 19).map((row, at) => `${row},${at < 15 ? "train" : "test"}`);
    writeSheet(copy, "synthetic.csv", [`${headings},split`, ...withSplit]);
    writeSheet(copy, "test.csv", [headings, ...rows.slice(19)]);
  });
  await chooseData(page, folder);
  const asked = await page.locator(".question select").evaluateAll((all) => all.map(({ name }) => name));
  assert.equal(asked, ["column-image", "column-paired"]);
  assert.ok(await page.isDisabled("#start"));
  await fill(page, "data-form", { "column-image": "Photo", "column-paired": "Dermoscopy" });
  assert.match(
    await checked(page),
    /^19 images of 19 patients .* and 4 for a test. Patients .* "Patient ID". The model will be tested on test.csv.$/,
  );
  await start(page, { ...QUICKEST, batch: 13 });
  await endsAs(page, /^Trained for 1 epoch/);
  await textOf(page, "#scored-on", /^Held-out test: 4 images of 4 patients/);
  await page.locator("#result").getByRole("button", { name: "test.csv" }).click();
  await textOf(page, "#scored-on", /^test.csv: 5 images of 5 patients/);
  assert.match(await page.textContent("#result-cautions"), "So small a test is uncertain");
});

test("patients' folders train as cases, and the kept run answers for a folder and for a slide", async ({
  visit,
}) => {
  const patients = Array.from({ length: 12 }, (_, at) => [`P${at}`, at % 2 ? "sick" : "well", at]);
  const cells = patients.flatMap(([name, , at]) =>
    [0, 1, 2].map((cell) => [
      `cells/${name}/${cell}.png`,
      png(pictureOf(8, 8, (x, y) => [200 * (at % 2), 20 * at + x, 80 * cell + x * y])),
    ]),
  );
  const folder = folderWith({
    ...Object.fromEntries(cells),
    "patients.csv": ["patient,diagnosis,count", ...patients].join("\n"),
  });
  const page = await visit(file);
  await chooseData(page, folder);
  assert.match(await checked(page), /^12 cases of 12 patients/);
  assert.is(await page.locator(".question").count(), 0);
  await start(page, { imageSize: 8, test: 30 });
  await endsAs(page, /^Trained/);
  await textOf(page, "#scored-on", /^Held-out test: \d cases/);

  const model = await savedModel(page);
  await page.click('nav [href="#predict"]');
  await page.locator("#kept-runs button").click();
  await page.setInputFiles("#image-folder", join(folder, "cells/P1"));
  await textOf(page, "#predict-status", /^1 case predicted$/);
  await page.getByText("For whole slides").click();
  await page.fill('#drop-zone [name="microns"]', "0.5");
  const slide = join(newFolder(), "slide.svs");
  writeFileSync(
    slide,
    await svs({ width: 64, height: 64, marks: [{ x: 8, y: 8, width: 24, height: 24, colour: PINK }] }),
  );
  await page.setInputFiles("#image-files", slide);
  await textOf(page, "#predict-status", /^2 cases predicted$/);
  const actual = parse(await downloaded(page, "#download-csv"), { bom: true, columns: true });
  const expected = JSON.parse(
    succeed("predict", model, join(folder, "cells/P1"), slide, "--microns", 0.5, "--json").stdout,
  );
  expectClose(
    actual.map((row) => Number(row.p_sick)),
    expected.map(({ probabilities }) => probabilities.sick),
    1e-2,
  );
});

test("the sample runs in one click, and a run that is stopped at once is not replaced by the next", async ({
  visit,
  url,
}) => {
  const page = await visit(url);
  for (const names of [["sample"], ["sample 2", "sample"]]) {
    await page.click("#run-sample");
    await page.waitForSelector("#run");
    await page.click("#stop");
    await endsAs(page, /^Stopped after 0 of 10 epochs/);
    assert.equal(await runNames(page), names);
    assert.match(await page.textContent("#run-cautions"), "These pairs are synthetic");
    await page.click("#show-new-run");
  }
});

test("the run that version 0.1's page saved opens, and resumes", async ({ visit, url }) => {
  const old = join(FIXTURES, "version-0.1");
  const { run, ...recipe } = readJson(join(old, "run/recipe.json"));
  const bytesOf = (name) => new Uint8Array(readFileSync(join(old, "run", name)));
  const page = await visit(url);
  await page.waitForSelector("#welcome");
  await page.evaluate(
    async ({ record, checkpoint, model }) => {
      const opening = indexedDB.open("lumengrad");
      await new Promise((resolve) => (opening.onsuccess = resolve));
      const entries = opening.result.transaction("run", "readwrite").objectStore("run");
      entries.put(record, "record");
      entries.put(new Blob([checkpoint]), "checkpoint");
      entries.put(
        model.map(([path, bytes]) => ({ path, blob: new Blob([bytes]) })),
        "model",
      );
      await new Promise((resolve) => (entries.transaction.oncomplete = resolve));
    },
    {
      record: {
        format: 1,
        recipe,
        path: "data/synthetic.csv",
        fingerprint: run.data,
        summary: "",
        notes: [],
      },
      checkpoint: bytesOf("checkpoint.safetensors"),
      model: ["config.json", "model.safetensors"].map((name) => [name, bytesOf(`model/${name}`)]),
    },
  );
  await page.reload();
  await textOf(page, "#run-status", /^Stopped after 1 of 4 epochs/);
  assert.ok(weightsOf(await savedModel(page)).equals(weightsOf(join(old, "run/model"))));
  await page.setInputFiles("#run-folder", join(old, "data"));
  await page.waitForSelector("#folder-needed", { state: "hidden" });
  await page.click("#resume");
  await endsAs(page, /^Trained for 4 epochs/);
  await unfold(page, "training-details");
  assert.is(await page.locator("#responses canvas").count(), 6);
});

test("the runs that the page of commit 0408ddb stored open whole, and the stopped one finishes", async ({
  visit,
  url,
}) => {
  const [fixture, images] = [join(FIXTURES, "0408ddb/page"), join(FIXTURES, "version-0.1/data")];
  const expected = readJson(join(fixture, "expected.json"));
  const page = await visit(url);
  await page.waitForSelector("#welcome");
  await fillStore(page, String(gunzipSync(readFileSync(join(fixture, "store.json.gz")))));
  await page.reload();
  await textOf(page, "#run-status", expected.stopped);
  await page.setInputFiles("#run-folder", images);
  await page.waitForSelector("#folder-needed", { state: "hidden" });
  await page.click("#resume");
  await endsAs(page, /^Trained for 20 epochs/);
  await textOf(page, "#scored-on", /^Held-out test: 4 images/);

  await page.click("#run-list li:last-child button");
  await textOf(page, "#rates", /finds 50% of synthetic-lobed .* clears 100%/);
  assert.equal(
    await page.locator("#scores > div").allTextContents(),
    expected.scores.filter((line) => !line.startsWith("Balanced")),
  );
  await unfold(page, "decision-details");
  assert.match(await page.textContent("#decision-facts"), "once its probability reaches 46.9%");
  const stored = parse(await downloaded(page, "#save-predictions"), { columns: true });
  const files = stored.map(({ image }) => join(images, "..", image));
  const again = JSON.parse(succeed("predict", await savedModel(page), ...files, "--json").stdout);
  expectClose(
    again.map(({ probabilities }) => probabilities["synthetic-lobed"]),
    stored.map((row) => Number(row["p_synthetic-lobed"])),
    1e-3,
  );
});

test("a PyTorch file is read as a start, with the settings that are typed for it", async ({ visit }) => {
  const weights = join(newFolder(), "dino.pth");
  writeFileSync(weights, bytesOfCheckpoint("dino.pth"));
  const page = await visit(file);
  await chooseData(page, data);
  await unfold(page, "more-settings");
  await page.setInputFiles("#start-file", weights);
  await fill(page, "setup", { fileSettings: "#heads=3" });
  await page
    .locator("#setup-error", { hasText: /dino.pth: a width of 8 does not divide into 3 heads/ })
    .waitFor();
});

test.run();
