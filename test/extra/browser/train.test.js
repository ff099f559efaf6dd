import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import * as assert from "uvu/assert";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { designModel, startingModel } from "#dist/train/design.js";
import { RECIPES } from "#dist/train/recipe.js";
import { FIXTURES, newFolder, readJson } from "../../support/command.js";
import {
  assertAgreesWithCommandLine,
  browserSuite,
  downloaded,
  launch,
  predictions,
  textOf,
} from "./chromium.js";
import { writeModel } from "../../support/jobs.js";

const test = browserSuite("training in the page");
const MARKUP = "<img src=x>";

const data = join(newFolder(), "pairs");
const manifest = await writeSyntheticData(data, { count: 24, seed: 0, size: 24 });
writeFileSync(manifest, readFileSync(manifest, "utf8").replaceAll("synthetic-lobed", MARKUP));

const imageLoss = async (page) =>
  Number((await textOf(page, "#loss-curves .legend", /image \d/)).match(/[\d.]+/)[0]);

/** Far smaller than the page's own tiny one. With no starting model to resize, it needs no device. */
async function untrainedModel() {
  const small = RECIPES.get("small");
  const architecture = { ...small.architecture, patchSize: 4, width: 16, depth: 1, heads: 2, mlpWidth: 16 };
  const design = designModel({ ...small, architecture, imageSize: 8 }, {});
  const folder = newFolder();
  await writeModel(folder, await startingModel(undefined, design, ["a", "b"]));
  return folder;
}

async function chooseData(page, folder) {
  await page.check("#use-folder");
  await page.setInputFiles("#data-folder", folder);
  await textOf(page, "#data-facts", /has \d+ files/);
}

function copyOfData(change) {
  const copy = join(newFolder(), "copy");
  cpSync(data, copy, { recursive: true });
  change(copy);
  return copy;
}

test("a run on a folder pauses, outlasts a reload, learns, and gives the command line its model", async ({
  visit,
  url,
}) => {
  const page = await visit(url);
  await chooseData(page, data);
  await page.selectOption("#starting-point", "folder");
  await page.setInputFiles("#start-folder", await untrainedModel());
  await page.fill("#epochs", "8");
  await page.fill("#batch", "5");
  await page.fill("#lr", "0.01");
  await page.click("#start");
  const firstLoss = await imageLoss(page);
  await page.click("#pause");
  assert.is(await page.textContent("#run-status"), "Paused");
  assert.match(await page.textContent("#run-notes"), MARKUP);
  assert.is(await page.locator("#responses canvas").count(), 6);

  const otherTab = await visit(url, { session: page.context() });
  otherTab.on("dialog", (dialog) => dialog.accept());
  await otherTab.click("#discard");
  await textOf(otherTab, "#train-error", /Another tab of this page is training/);
  await otherTab.close();

  const epochsShown = Number(await page.textContent("#responses-number"));
  await page.reload();
  const stopped = await textOf(page, "#run-status", /^Stopped after \d of 8 epochs/);
  assert.ok(Number(stopped.match(/\d/)[0]) >= epochsShown, stopped);
  const settings = ["#starting-point", "#epochs", "#batch", "#lr"].map((field) => page.inputValue(field));
  assert.equal(await Promise.all(settings), ["folder", "8", "5", "0.01"]);
  const swapped = copyOfData((copy) =>
    cpSync(join(data, "paired"), join(copy, "image"), { recursive: true }),
  );
  await page.setInputFiles("#resume-folder", swapped);
  await textOf(page, "#train-error", /not the images, labels and groups that the run began with/);
  await page.setInputFiles(
    "#resume-folder",
    copyOfData(() => {}),
  );
  await textOf(page, "#run-status", /^Trained for 8 epochs/);
  assert.ok((await imageLoss(page)) < firstLoss / 2, `from ${firstLoss} to ${await imageLoss(page)}`);

  // The tab goes on giving its own model, whatever another has done since.
  const laterTab = await visit(url, { session: page.context() });
  laterTab.on("dialog", (dialog) => dialog.accept());
  await laterTab.click("#discard");
  await laterTab.waitForSelector("#welcome");
  await laterTab.close();

  const unzipped = newFolder();
  for (const [name, bytes] of Object.entries(unzipSync(await downloaded(page, "#download-model")))) {
    if (name.endsWith("/")) mkdirSync(join(unzipped, name));
    else writeFileSync(join(unzipped, name), bytes);
  }
  await page.click("#try-model");
  await page.setInputFiles("#image-folder", join(data, "image"));
  assertAgreesWithCommandLine(await predictions(page, 24), join(unzipped, "model"), join(data, "image"));
  assert.match(await page.textContent("#results"), MARKUP);
  assert.is(await page.locator("img").count(), 0);
});

test("every problem in a folder is listed before any training", async ({ visit, url }) => {
  const page = await visit(url);
  const broken = copyOfData((copy) => {
    rmSync(join(copy, "image/synthetic-0-0001.png"));
    writeFileSync(join(copy, "paired/synthetic-0-0002.png"), "");
  });
  await chooseData(page, broken);
  await page.click("#start");
  const message = await textOf(page, "#train-error", /The data has 2 problems/);
  assert.match(message, /synthetic.csv, row 3: copy\/image\/synthetic-0-0001.png does not exist/);
  assert.match(message, /synthetic.csv, row 4: copy\/paired\/synthetic-0-0002.png is empty/);
});

test("at phone width, the keyboard alone starts and stops the synthetic run", async ({ visit, url }) => {
  const page = await visit(new URL(url).origin, { viewport: { width: 360, height: 720 } });
  const pressOn = async (id) => {
    await page.waitForSelector(`#${id}:enabled`);
    for (let tabs = 0; (await page.evaluate(() => document.activeElement.id)) !== id; tabs++) {
      assert.ok(tabs < 12, `Tab does not reach #${id}`);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  };
  await pressOn("start");
  await textOf(page, "#run-status", /^Epoch 1 of 10/);
  await pressOn("stop");
  await textOf(page, "#run-status", /^Stopped after/);
  assert.match(await page.textContent("#run-notes"), "These pairs are synthetic");
  assert.ok(Number(await page.textContent("#batch-loss")) > 0);
  assert.is(await page.evaluate(() => document.documentElement.scrollWidth), 360);

  const asked = new Promise((resolve) => page.once("dialog", (dialog) => resolve(dialog.dismiss())));
  await page.click("#start");
  await asked;
  assert.match(await page.textContent("#run-status"), /^Stopped after/);
});

test("a sheet's own headings, its split and a test sheet are asked about, and then used", async ({
  visit,
  url,
}) => {
  const page = await visit(url);
  const folder = copyOfData((copy) => {
    const rows = readFileSync(manifest, "utf8").trim().split("\n").slice(1);
    const header = "Photo,Dermoscopy,Diagnosis,Patient ID";
    const withSplit = rows.slice(0, 19).map((row, at) => `${row},${at < 15 ? "train" : "test"}`);
    writeFileSync(join(copy, "synthetic.csv"), [`${header},split`, ...withSplit].join("\n"));
    writeFileSync(join(copy, "test.csv"), [header, ...rows.slice(19)].join("\n"));
  });
  await chooseData(page, folder);
  await page.selectOption("#labels-from", "copy/synthetic.csv");
  await page.selectOption("#starting-point", "folder");
  await page.setInputFiles("#start-folder", await untrainedModel());
  await page.fill("#epochs", "1");
  await page.fill("#batch", "5");
  for (const [field, label] of Object.entries({
    "#column-image": "Photo",
    "#column-label": "Diagnosis",
    "#column-paired": "Dermoscopy",
    "#column-group": "Patient ID",
    "#column-split": "split",
    "#test-on": "test.csv",
  })) {
    await page.click("#start");
    assert.is(await page.evaluate(() => `#${document.activeElement.id}`), field);
    await page.selectOption(field, { label });
  }
  await page.click("#start");
  const notes = await textOf(page, "#run-notes", /On copy\/test.csv, the model is right for \d of 5 images/);
  assert.match(notes, /held-out test rows, the model is right for \d of 4 images/);
  assert.match(notes, /13 samples for training and 2 for validation/);
});

test("a run that an earlier page saved shows its kept epoch's score, and resumes", async ({ visit, url }) => {
  const old = join(FIXTURES, "version-0.1");
  const { run, ...recipe } = readJson(join(old, "run/recipe.json"));
  const bytesOf = (file) => new Uint8Array(readFileSync(join(old, "run", file)));
  const page = await visit(url);
  const store = (entries) =>
    page.evaluate(async ({ record, checkpoint, model, log }) => {
      const opening = indexedDB.open("lumengrad");
      await new Promise((resolve) => (opening.onsuccess = resolve));
      const entries = opening.result.transaction("run", "readwrite").objectStore("run");
      if (log) entries.put(new Blob([log]), "upgraded-run/log.jsonl");
      if (record) entries.put(record, "record");
      if (checkpoint) entries.put(new Blob([checkpoint]), "checkpoint");
      if (model)
        entries.put(
          model.map(([path, bytes]) => ({ path, blob: new Blob([bytes]) })),
          "model",
        );
      await new Promise((resolve) => (entries.transaction.oncomplete = resolve));
    }, entries);
  const record = {
    format: 1,
    recipe,
    path: "data/synthetic.csv",
    fingerprint: run.data,
    summary: "",
    notes: [],
  };
  await page.waitForSelector("#start:enabled");
  await store({
    record,
    checkpoint: bytesOf("checkpoint.safetensors"),
    model: ["config.json", "model.safetensors"].map((name) => [name, bytesOf(`model/${name}`)]),
  });
  await page.reload();
  await textOf(page, "#run-status", /^Stopped after 1 of 4 epochs/);
  await page.setInputFiles("#resume-folder", join(old, "data"));
  await textOf(page, "#run-status", /^Trained for 4 epochs/);

  const epochs = [0.6, 0.2, 0.5].map((loss, at) => ({
    epoch: at + 1,
    losses: { image: 1 },
    validation: { loss, accuracy: 1 - loss },
  }));
  await store({
    record: { ...record, format: 2, out: "upgraded-run", recipe: { ...recipe, validation: 0.2 } },
    log: epochs.map((epoch) => JSON.stringify(epoch)).join("\n"),
  });
  await page.reload();
  assert.is(await textOf(page, "#accuracy", /%/), "80.0%");
});

test("with no WebGPU, Start says what to do and saves nothing", async ({ url }) => {
  const browser = await launch(["--disable-gpu", "--disable-software-rasterizer"]);
  try {
    const page = await browser.newPage();
    await page.goto(url);
    await page.click("#start");
    assert.match(
      await page.textContent("#train-error:not(:empty)"),
      "offers no WebGPU adapter. Use a current",
    );
    await page.reload();
    await page.waitForSelector("#start:enabled");
    assert.ok(await page.isVisible("#welcome"));
  } finally {
    await browser.close();
  }
});

test.run();
