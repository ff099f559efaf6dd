// Rows that name folders, and groups of images, as cases.
import { join, relative } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { folderDepthOf } from "#dist/data/bags/gather.js";
import { inspectData } from "../support/jobs.js";
import { assertMessages, contentOf, folderWith, numbered, numberedFiles, preprocessing } from "./support.js";

const CELLS = ["a/1/1.png", "a/1/2.png", "a/2/1.png", "a/2/more/3.png", "a/2/4.png", "a/3/5.png"];
const SHEET = ["image,label", "a/1,sick", "a/2,well", "a/3,well"];

async function read(lines, { files = numberedFiles(CELLS), root, data = "data.csv", ...options } = {}) {
  const folder = folderWith({ ...files, "data.csv": lines.join("\n") });
  const { dataset, problems } = await inspectData([join(folder, data)], {
    preprocessing,
    views: [],
    cases: "groups",
    root: root && join(folder, root),
    ...options,
  });
  const cases = dataset.samples.map(({ image, group, label, items }) =>
    [relative(folder, image.path), group, label, items?.length].join(" "),
  );
  return { ...dataset, problems, cases };
}

test("a row that names a folder is one case of all the images below it", async () => {
  const { cases, problems } = await read(SHEET);
  assert.equal([cases, problems], [["a/1 1 sick 2", "a/2 2 well 3", "a/3 3 well 1"], []]);
});

test("under a root, a number names the patient's folder and not another patient's cell", async () => {
  const { cases } = await read(["image,label", "1,sick", "2,well", "3,well"], { root: "a" });
  assert.equal(cases, ["a/1 1 sick 2", "a/2 2 well 3", "a/3 3 well 1"]);
});

test("folders of one name are different patients", async () => {
  const files = numberedFiles(["x/cells/1.png", "y/cells/1.png"]);
  const { cases } = await read(["image,label", "x/cells,sick", "y/cells/,sick"], { files });
  assert.equal(cases, ["x/cells x/cells sick 1", "y/cells y/cells sick 1"]);
});

test("a case is known by its items, whatever they are called and whether or not they were decoded", async () => {
  const first = contentOf(await read(SHEET));
  const files = numberedFiles(CELLS.with(0, "a/1/9.png"));
  assert.is(contentOf(await read(SHEET, { files, decodesItems: true })), first);
  assert.is.not(contentOf(await read(SHEET, { files: { ...files, "a/1/9.png": numbered(99) } })), first);
});

test("a group's rows make one case, with the values that any of them has", async () => {
  const rows = CELLS.map((cell, at) => `${cell},sick,P${cell[2]},${at === 1 ? 60 : ""}`);
  const { cases, samples } = await read(["image,label,group,age", ...rows]);
  assert.equal(cases, ["a/1 P1 sick 2", "a/2 P2 sick 3", "a/3/5.png P3 sick 1"]);
  assert.equal(
    samples.map(({ columns }) => columns.age),
    ["60", "", ""],
  );
});

test("for a model of single images, each file of a folder is a sample of its row", async () => {
  const { samples } = await read(SHEET, { cases: undefined });
  assert.equal(samples.map(({ group, label }) => group + label[0]).join(), "1s,1s,2w,2w,2w,3w");
});

test("a folder of cells, or of such folders, needs no sheet to be predicted", async () => {
  const predicting = { cases: "folders", unlabelled: true };
  assert.equal((await read([], { ...predicting, data: "a/1" })).cases, ["a/1 1  2"]);
  const files = numberedFiles(["a/p/1.png", "a/p/2.png", "a/q/1.png"]);
  const { samples } = await read([], { ...predicting, data: "a", files });
  assert.equal(
    samples.map(({ group, items }) => [group, items.length]),
    [
      ["p", 2],
      ["q", 1],
    ],
  );
});

test("where patients had a folder for each field, a patient's folder is still one case", async () => {
  const files = numberedFiles(["a/p/1/1.png", "a/p/2/1.png", "a/q/1/1.png"]);
  const { samples } = await read(["image,label", "a/p,sick", "a/q,well"], { files });
  const predicting = { cases: "folders", folderDepth: folderDepthOf(samples), unlabelled: true, files };
  const casesIn = async (data) => (await read([], { ...predicting, data })).cases;
  assert.equal(await casesIn("a"), ["a/p p  2", "a/q q  1"]);
  assert.equal(await casesIn("a/p"), ["a/p p  2"]);
  assert.equal(await casesIn("a/p/2"), ["a/p/2 2  1"]);
});

test("a patient who was exported twice is one group, and a blank that all have joins no one", async () => {
  const files = numberedFiles([1, 2, 3, 4, 5].flatMap((each) => [`${each}/a.png`, `${each}/b.png`]));
  for (const each of [1, 2, 3, 4, 5]) files[`${each}/blank.png`] = numbered(99);
  files["5/a.png"] = files["4/a.png"];
  const { samples } = await read(["image,label", "1,a", "2,a", "3,b", "4,b", "5,b"], { files });
  assert.equal(
    samples.map(({ group }) => group),
    ["1", "2", "3", "4", "4"],
  );
});

test("an empty folder, a damaged cell and a stray folder among files each name their row", async () => {
  const files = { ...numberedFiles(CELLS), "a/4/notes.txt": "", "a/2/4.png": "not a picture" };
  const { problems, cases } = await read([...SHEET, "a/4,well"], { files, decodesItems: true });
  assertMessages(problems, [/row 3: .*a\/2\/4\.png /, /row 5: .*a\/4 holds no /]);
  assert.is(cases.length, 2);
  const stray = await read(["image,label", "a/1/1.png,a", "a/1/2.png,b", "a/2,b"], { cases: undefined });
  assertMessages(stray.problems, [/row 4: .*a\/2 is a folder/]);
});

test.run();
