import { basename } from "node:path";
import { zipSync } from "fflate";
import * as assert from "uvu/assert";
import { Random } from "#dist/random.js";
import { folderWith, numbered, numberedFiles, pictureOf, png } from "../../data/support.js";
import { browserSuite, textOf } from "./chromium.js";
import { checked, chooseData, control, dropOn, fill, unfold } from "./steps.js";

const test = browserSuite("the page's ways to read data as it is published");

const tick = (page, fieldset, text) => page.locator(control("data-form", fieldset)).getByLabel(text).check();

async function addPair(page, fieldset, from, to) {
  const list = page.locator(control("data-form", fieldset));
  await list.getByRole("button").click();
  const inputs = list.locator(".renaming").last().locator("input");
  await inputs.first().fill(from);
  await inputs.last().fill(to);
}

async function opened({ visit, url }, folder) {
  const page = await visit(url);
  await chooseData(page, folder);
  await unfold(page, "reading-details");
  return page;
}

const captions = (page) => page.locator("#gallery figcaption").allTextContents();

test("two sheets, with ids for paths, a row for each view and a column for each class", async (context) => {
  const lesions = Array.from({ length: 10 }, (_, at) => at);
  const views = lesions.flatMap((at) => [`L${at},clinical,I${2 * at}`, `L${at},dermoscopic,I${2 * at + 1}`]);
  const page = await opened(
    context,
    folderWith({
      "meta.csv": ["lesion,view,id", ...views].join("\n"),
      "truth.csv": ["lesion,BCC,NV", ...lesions.map((at) => `L${at},${at < 6 ? "1,0" : "0,1"}`)].join("\n"),
      ...Object.fromEntries(views.map((_, at) => [`images/${at % 3}/I${at}.png`, numbered(10 * at)])),
    }),
  );
  assert.is(await page.locator(".sheet tbody tr").first().innerText(), "L0\tclinical\tI0");
  // The ids are found among the files, so only the diagnosis is asked for.
  assert.equal(await page.locator(".question select").evaluateAll((all) => all.map(({ name }) => name)), [
    "column-label",
  ]);
  await tick(page, "join", "truth.csv");
  await fill(page, "data-form", {
    "column-group": "lesion",
    "column-label": "There is a column for each diagnosis",
    pairedColumn: "view",
    pairedValue: "dermoscopic",
  });
  for (const name of ["BCC", "NV"]) await tick(page, "oneHot", name);
  await addPair(page, "mapLabel", "NV", "nevus");
  assert.match(await checked(page), /^10 images of 10 patients or lesions can be used, 10 with a pair/);
  assert.equal(await captions(page), ["BCC 6 images", "nevus 4 images"]);
});

test("masks give the lesions and their classes, and a part of the names that is pressed gives the patients", async (context) => {
  const mask = png(pictureOf(60, 40, (x, y) => (y > 25 ? [0, 0, 0] : x < 30 ? [255, 0, 0] : [0, 255, 0])));
  const names = ["a-1", "b-1", "c-2", "d-3", "e-4", "f-5"];
  const folder = folderWith(
    Object.fromEntries(
      names.flatMap((name, at) => [
        [`images/${name}.png`, png(pictureOf(60, 40, (x, y) => [40 * at, 4 * x, 6 * y]))],
        [`masks/${name}.png`, mask],
      ]),
    ),
  );
  const page = await opened(context, folder);
  await fill(page, "data-form", { masks: "masks" });
  await addPair(page, "maskLabel", "#ff0000", "adenoma");
  await addPair(page, "maskLabel", "#00ff00", "hyperplastic");
  await page.locator(control("data-form", "groupFrom")).getByRole("button", { name: "1" }).click();
  assert.match(await checked(page), /^12 images of 5 patients or lesions can be used/);
  assert.equal(await captions(page), ["adenoma 6 images, 5 patients", "hyperplastic 6 images, 5 patients"]);
  await page.getByRole("button", { name: "By patient" }).click();
  assert.is((await captions(page))[0], "1 4 images, adenoma and hyperplastic");
  // A thumbnail is of the lesion that the mask marks, and not of its whole image.
  await page.waitForFunction(() => document.querySelector("#gallery canvas").width > 1);
  assert.ok(
    await page
      .locator("#gallery canvas")
      .first()
      .evaluate(({ width }) => width < 60),
  );
});

test("a zip file in the folder is read, and a doubt about its levels becomes a question", async (context) => {
  const names = ["Leeds", "York"].flatMap((site) =>
    ["a/1", "a/2", "b/1", "b/2"].map((name) => `${site}/${name}.png`),
  );
  const page = await opened(
    context,
    folderWith({ "download.zip": zipSync(numberedFiles(names)), "notes.txt": "" }),
  );
  await fill(page, "data-form", { labelsFrom: "the folders in download.zip" });
  await page.getByLabel(/^The classes are "a", "b"$/).check();
  assert.match(await checked(page), /^8 images can be used/);
  assert.equal(await captions(page), ["a 4 images", "b 4 images"]);
  assert.match(await page.textContent("#check-notes"), 'the classes are "a", "b"');
});

test("a dropped folder is checked at once, the check follows the settings, and a new folder is a new run", async ({
  visit,
  url,
}) => {
  const page = await visit(url);
  const names = ["benign", "malignant"].flatMap((label) =>
    Array.from({ length: 10 }, (_, at) => `${label}/${label[0]}${"xyzuvwrstq"[at]}.png`),
  );
  const [first, second] = [
    folderWith({ ...numberedFiles(names), "benign/clip.mp4": "film" }),
    folderWith(numberedFiles(names.slice(2))),
  ];
  await dropOn(page, "#welcome", first);
  assert.match(await checked(page), /^20 images can be used/);
  assert.match(
    await page.textContent("#check-warnings"),
    /Left out 1 file of video or DICOM.*benign\/clip.mp4/,
  );
  assert.not.match(await page.textContent("#gallery"), "patient");

  await page.getByLabel("Every image is of a different patient").check();
  await unfold(page, "more-settings");
  await fill(page, "setup", { name: "mine", validation: 20, test: 30 });
  await textOf(page, "#check-summary", /and 6 for a test/);
  assert.is(await page.evaluate(() => document.activeElement.name), "test");

  await chooseData(page, second);
  await unfold(page, "more-settings");
  const name = await page
    .locator(control("setup", "name"))
    .evaluate(({ value, placeholder }) => value || placeholder);
  assert.is(name, basename(second));
});

test("the check raises a shortcut, and patients that are found in the names need no question", async ({
  visit,
  url,
}) => {
  const files = Array.from({ length: 60 }, (_, at) => {
    const [label, side] = at < 30 ? ["benign", 12] : ["malignant", 20];
    const random = new Random("pixels", at);
    const picture = pictureOf(side, side, () => [random.below(256), random.below(256), random.below(256)]);
    return [`${label}/P${100 + (at >> 1)}_${(at % 2) + 1}.png`, png(picture)];
  });
  const page = await visit(url);
  await chooseData(page, folderWith(Object.fromEntries(files)));
  assert.match(
    await checked(page),
    /^60 images of 30 patients .* Patients were told apart by the file names/,
  );
  assert.match(await page.textContent("#check-warnings"), "The images' size alone tells");
  assert.is(await page.locator(".question").count(), 0);
});

test.run();
