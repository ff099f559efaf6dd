import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { zipSync } from "fflate";
import sharp from "sharp";
import * as assert from "uvu/assert";
import { readModel } from "#dist/node/storage/model-folder.js";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { fileOf, TINY } from "../../cli/tiny.js";
import { folderWith, pictureOf, png } from "../../data/support.js";
import { FIXTURES, newFolder, succeed } from "../../support/command.js";
import { expectClose } from "../../support/expect.js";
import { assertAgreesWithCommandLine, browserSuite, launch, predictions, textOf } from "./chromium.js";
import { dropOn } from "./steps.js";
import { writeModel } from "../../support/jobs.js";

const test = browserSuite("predicting in the page and in an exported file");
const MARKUP = ["<img src=x>", "</script><img src=x>", "=1+1"];

const fixture = await readModel(join(FIXTURES, "models/timm-layer-scale"));
const model = newFolder();
const classes = fixture.classes.map((name, at) => MARKUP[at] ?? name);
const decision = { temperature: 1, positive: classes[0], threshold: 0.001 };
await writeModel(model, { ...fixture, classes, decision });

const images = newFolder();
const ramp = (width, height) =>
  png(pictureOf(width, height, (x, y) => [(255 * x) / width, (255 * y) / height, (x * y) % 256, x % 256]));
const files = {
  "1x1.png": ramp(1, 1),
  "1280x723.png": ramp(1280, 723),
  "41x297.png": ramp(41, 297),
  "plain.jpg": await sharp(ramp(200, 120)).jpeg().toBuffer(),
  "turned.jpg": await sharp(ramp(200, 120)).withMetadata({ orientation: 6 }).jpeg().toBuffer(),
};
for (const [name, bytes] of Object.entries(files)) writeFileSync(join(images, name), bytes);

const exported = join(newFolder(), "model.html");
succeed("export", model, "--html", exported);

async function assertPredicts(page) {
  const rows = await predictions(page, 5);
  assertAgreesWithCommandLine(rows, model, images);
  const [plain, turned] = rows.slice(3).map((row) => Object.values(row).slice(2));
  assert.ok(
    plain.some((value, at) => Math.abs(value - turned[at]) > 1e-2),
    "the model overlooks rotation",
  );
  for (const name of MARKUP.slice(0, 2)) assert.match(await page.textContent("#results"), name);
  assert.match(await page.textContent("#results"), /Answer: .*? its threshold of 0.1%/);
  assert.is(await page.locator("img").count(), 0);
}

test("the page agrees with the command line, draws heat maps, and names a file it cannot read", async ({
  visit,
  url,
}) => {
  const page = await visit(`${url}#predict`);
  await page.setInputFiles("#image-folder", images);
  await textOf(page, "#predict-status", /5 images waiting for a model/);
  await page.setInputFiles("#model-folder", model);
  await assertPredicts(page);
  await page.waitForFunction(() =>
    [...document.querySelectorAll("#results canvas")].slice(0, 2).every(({ width }) => width > 1),
  );

  const drawn = () =>
    page.$$eval("#results canvas", (all) => all.slice(0, 2).map((each) => each.toDataURL()));
  const [picture, attention] = await drawn();
  await page.selectOption('[name="map"]', "Grad-CAM");
  assert.is(new Set([picture, attention, ...(await drawn())]).size, 3);

  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["not an image"], "notes.png"));
    return transfer;
  });
  await page.dispatchEvent("#drop-zone", "drop", { dataTransfer });
  await textOf(page, "#refused-files", /^notes.png is not a PNG/);
  assert.is(await page.textContent("#predict-status"), "5 images predicted, 1 file refused");

  const mixed = folderWith({ "a.png": files["1x1.png"], "letter.docx": "text", ".DS_Store": "" });
  await dropOn(page, "#drop-zone", mixed);
  assert.is(
    await page.textContent("#not-images"),
    `Not images, and so not predicted: ${basename(mixed)}/letter.docx.`,
  );
  await page.locator("#predict-status", { hasText: "6 images predicted, 2 files refused" }).waitFor();
});

test("an exported file agrees too, from disk and offline, even after its GPU is lost", async ({ visit }) => {
  const page = await visit(`${pathToFileURL(exported)}?core=portable`, { offline: true });
  await textOf(page, "#model-facts", /tells apart/);
  await page.workers()[0].evaluate(() => {
    const { requestDevice } = self.GPUAdapter.prototype;
    self.GPUAdapter.prototype.requestDevice = async function (request) {
      self.GPUAdapter.prototype.requestDevice = requestDevice;
      const device = await this.requestDevice(request);
      device.destroy();
      return device;
    };
  });
  await page.setInputFiles("#image-folder", images);
  await textOf(page, "#predict-error", /^The browser lost its GPU/);
  await page.click("#retry");
  await assertPredicts(page);
});

test("a trained model's file shows its card, and keeps an unlike image's answer behind a warning", async ({
  visit,
}) => {
  const [run, file] = [newFolder(), join(newFolder(), "model.html")];
  const data = await writeSyntheticData(newFolder(), { count: 120, seed: 1, size: 24 });
  succeed("train", data, ...TINY, "--alignment", "none", "--validation", 0.2, "--test", 0.2, "--out", run);
  succeed("export", run, "--html", file, "--image-kind", MARKUP[0]);
  const own = join(dirname(data), "image");
  const paths = [
    ...readdirSync(own)
      .slice(0, 3)
      .map((name) => join(own, name)),
    fileOf("png", png(pictureOf(24, 24, () => [255, 255, 255]))),
  ];
  const expected = JSON.parse(succeed("predict", run, ...paths, "--json").stdout);

  const page = await visit(`${pathToFileURL(file)}?core=portable`, { viewport: { width: 360, height: 700 } });
  assert.match(await page.textContent("#model-card"), /<img src=x>.*95%.*Accuracy/s);
  // All share one name, as loose files from several folders may.
  const loose = paths.map((path) => ({ name: "a.png", mimeType: "image/png", buffer: readFileSync(path) }));
  // No heat map is ever drawn here, so the CSV cannot be waiting for one.
  await page
    .workers()[0]
    .evaluate(() =>
      self.addEventListener(
        "message",
        (event) => event.data.path?.[0] === "illustrate" && event.stopImmediatePropagation(),
        true,
      ),
    );
  await page.setInputFiles("#image-files", [{ ...loose[0], name: "labels.csv" }, ...loose]);
  await page.locator("#predict-status", { hasText: /^4 images predicted, 1 file refused$/ }).waitFor();
  assert.is(await page.textContent("#refused-files"), "labels.csv is a sheet, not an image.");
  const rows = await predictions(page, 4);
  for (const [at, { unlike, unlikeness }] of expected.entries()) {
    assert.equal([rows[at].image, rows[at].unlike], ["a.png", unlike ? "1" : "0"]);
    expectClose([rows[at].unlikeness / unlikeness], [1], 1e-2);
  }

  const count = expected.filter(({ unlike }) => unlike).length;
  assert.match(await page.textContent("#unlike-images"), `${count} of 4 images`);
  assert.ok(count < 4 && (await page.locator("#results .caution").count()) === count);
  const blank = page.locator("#results li").last();
  assert.not.ok(await blank.locator(".probability").first().isVisible());
  await blank.locator("summary").press("Enter");
  assert.ok(await blank.locator(".probability").first().isVisible());
  assert.is(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("a model opens from a zip, and one that is incomplete is named", async ({ visit, url }) => {
  const page = await visit(`${url}#predict`);
  await page.setInputFiles("#model-files", join(model, "config.json"));
  await textOf(page, "#predict-error", /has no model.safetensors/);
  const entries = readdirSync(model).map((name) => [`model/${name}`, readFileSync(join(model, name))]);
  const buffer = Buffer.from(zipSync(Object.fromEntries(entries)));
  await page.setInputFiles("#model-files", { name: "model.zip", mimeType: "application/zip", buffer });
  await textOf(page, "#model-facts", /tells apart "<img src=x>"/);
});

test("running out of memory is explained", async ({ visit }) => {
  const page = await visit(pathToFileURL(exported).href);
  await textOf(page, "#model-facts", /tells apart/);
  await page.workers()[0].evaluate(() => {
    self.GPUDevice.prototype.createBuffer = () => new ArrayBuffer(2 ** 50);
  });
  await page.setInputFiles("#image-folder", images);
  await textOf(page, "#predict-error", /^Memory ran out/);
});

test("an exported file that was cut short says so", async ({ visit }) => {
  const [whole, cut] = [readFileSync(exported), join(newFolder(), "cut.html")];
  writeFileSync(cut, whole.subarray(0, whole.lastIndexOf('class="weights"') + 100));
  await textOf(await visit(pathToFileURL(cut).href), "#predict-error", /cut short/);
});

test("without WebGPU the controls are off and the advice fits, and the workers may not even reach its own server", async ({
  url,
}) => {
  const browser = await launch(["--disable-gpu", "--disable-software-rasterizer"]);
  try {
    const page = await browser.newPage();
    for (const address of [pathToFileURL(exported).href, url]) {
      await page.goto(address);
      const advice = await textOf(page, "#no-gpu", /offers no adapter. Turn on graphics acceleration/);
      assert.not.match(advice, /train|command line/);
      await page.waitForSelector(address === url ? "#welcome" : "#drop-zone");
      assert.is(await page.locator('input:enabled, button:not([aria-disabled="true"])').count(), 0);
    }
    const attempt = (address) => fetch(address, { mode: "no-cors" }).catch(({ name }) => name);
    assert.is(await page.workers()[0].evaluate(attempt, url), "TypeError");
  } finally {
    await browser.close();
  }
});

test.run();
