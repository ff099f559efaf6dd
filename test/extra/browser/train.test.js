import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import * as assert from "uvu/assert";
import { writeModel } from "#dist/node/storage/model-folder.js";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { designModel, startingModel } from "#dist/train/design.js";
import { RECIPES } from "#dist/train/recipe.js";
import { newFolder } from "../../support/command.js";
import { assertAgreesWithCommandLine, browserSuite, downloaded, predictions, textOf } from "./chromium.js";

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
  assert.match(
    message,
    /synthetic.csv, row 3: copy\/image\/synthetic-0-0001.png is not in the chosen folder/,
  );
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
});

test.run();
