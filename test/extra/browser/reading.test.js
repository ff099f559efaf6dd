import { zipSync } from "fflate";
import * as assert from "uvu/assert";
import { folderWith, numbered, numberedFiles, pictureOf, png } from "../../data/support.js";
import { browserSuite } from "./chromium.js";
import { check, chooseData, control, fill } from "./steps.js";

const test = browserSuite("the page's ways to read data as it is published");

const tick = (page, fieldset, text) => page.locator(control("data-form", fieldset)).getByLabel(text).check();

async function addPair(page, fieldset, from, to) {
  const list = page.locator(control("data-form", fieldset));
  await list.getByRole("button").click();
  const inputs = list.locator(".pair").last().locator("input");
  await inputs.first().fill(from);
  await inputs.last().fill(to);
}

async function opened({ visit, url }, folder) {
  const page = await visit(url);
  await chooseData(page, folder);
  await page.click("#data-form summary");
  return page;
}

/** Each class's name, images and groups. */
const classRows = (page) =>
  page
    .locator("#check-classes tbody tr")
    .evaluateAll((rows) => rows.map(({ cells }) => Array.from(cells, (cell) => cell.textContent).join(" ")));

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
  await fill(page, "data-form", { labelsFrom: "meta.csv" });
  await tick(page, "join", "truth.csv");
  await fill(page, "data-form", {
    "column-image": "id",
    "column-label": "a column for each class…",
    "column-paired": "no column",
    "column-group": "lesion",
    "column-split": "no column",
    root: "the whole folder",
    pairedColumn: "view",
    pairedValue: "dermoscopic",
  });
  for (const name of ["BCC", "NV"]) await tick(page, "oneHot", name);
  await addPair(page, "mapLabel", "NV", "nevus");
  assert.match(await check(page), "No problems. 10 images can be used, 10 with a pair, from 10 groups");
  assert.equal(await classRows(page), ["BCC 6 6", "nevus 4 4"]);
});

test("masks give the lesions and their classes, and file names give the patients", async (context) => {
  const mask = png(pictureOf(60, 40, (x, y) => (y > 25 ? [0, 0, 0] : x < 30 ? [255, 0, 0] : [0, 255, 0])));
  const names = ["1-a", "1-b", "2-a", "3-a", "4-a", "5-a"];
  const folder = folderWith(
    Object.fromEntries(
      names.flatMap((name, at) => [
        [`images/${name}.png`, png(pictureOf(60, 40, (x, y) => [40 * at, 4 * x, 6 * y]))],
        [`masks/${name}.png`, mask],
      ]),
    ),
  );
  const page = await opened(context, folder);
  await fill(page, "data-form", { masks: "masks", groupFrom: String.raw`^(\d+)-` });
  await addPair(page, "maskLabel", "#ff0000", "adenoma");
  await addPair(page, "maskLabel", "#00ff00", "hyperplastic");
  assert.match(await check(page), "No problems. 12 images can be used, from 5 groups");
  assert.equal(await classRows(page), ["adenoma 6 5", "hyperplastic 6 5"]);
});

test("a zip file in the folder is read, and its levels can be named", async (context) => {
  const names = ["Leeds", "York"].flatMap((site) =>
    ["a/1", "a/2", "b/1", "b/2"].map((name) => `${site}/${name}.png`),
  );
  const page = await opened(
    context,
    folderWith({ "download.zip": zipSync(numberedFiles(names)), "notes.txt": "" }),
  );
  await fill(page, "data-form", { labelsFrom: "the folders in download.zip" });
  await check(page);
  assert.match(await page.textContent("#check-problems"), "“What each level of folders is” at any/class");
  await fill(page, "data-form", { layout: "any/class" });
  await check(page);
  assert.equal(await classRows(page), ["a 4 4", "b 4 4"]);
  assert.match(await page.textContent("#check-notes"), 'the classes are "a", "b"');
});

test.run();
