import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { inspectData } from "../support/jobs.js";
import { assertMessages, folderWith, numbered, numberedFiles, options } from "./support.js";

/** Inspects numbered images of these names, and gives each sample's paths from the folder that holds them. */
async function read(names, { others = {}, paths = [""], ...changes } = {}) {
  const root = folderWith({ ...numberedFiles(names), ...others });
  const { dataset, ...inspection } = await inspectData(
    paths.map((path) => join(root, path)),
    { ...options, ...changes },
  );
  const local = (source) => source && relative(root, source.path).replaceAll("\\", "/");
  const samples = dataset.samples.map((sample) => ({
    ...sample,
    image: local(sample.image),
    paired: local(sample.paired),
  }));
  const column = (field) => samples.map((sample) => sample[field]);
  return { ...dataset, ...inspection, column };
}

test("class folders, at any depth, keep their names", async () => {
  const { column, classes, problems, warnings } = await read([
    "1/a.png",
    "10/deep/er/b.png",
    "2/c.png",
    "2/d.png",
  ]);
  assert.equal(problems, []);
  assert.equal(classes, ["1", "10", "2"]);
  assert.equal(column("label"), ["1", "10", "2", "2"]);
  assert.equal(column("split"), Array(4).fill(undefined));
  assert.is(new Set(column("group")).size, 4);
  assertMessages(warnings, [/^Patients are unknown\. .*‹independent›/]);
});

test("a given split is kept, also inside the folder that an archive adds", async () => {
  for (const wrapper of ["", "archive/data/"]) {
    const { column } = await read(
      ["Train/a/1.png", "Train/b/2.png", "test/a/3.png", "val/b/4.png"].map((name) => wrapper + name),
    );
    assert.equal(column("split"), ["train", "train", "test", "validation"]);
    assert.equal(column("label"), ["a", "b", "a", "b"]);
  }
});

test("a class may be named test", async () => {
  assert.equal((await read(["control/1.png", "test/2.png"])).classes, ["control", "test"]);
});

test("an image outside every class is a problem", async () => {
  const loose = await read(["a/1.png", "stray.png"]);
  assertMessages(loose.problems, [/stray\.png: not in a class's folder\. Move/]);
  assert.equal([loose.found, loose.skipped], [2, 1]);
  const split = await read(["extra/a/1.png", "test/2.png", "train/a/3.png"]);
  assertMessages(split.problems, [/1\.png: not in a class's folder under train/, /2\.png: not in/]);
});

test("system clutter is ignored, other files are named, and extensions match in any case", async () => {
  const clutter = [
    "a/._1.PNG",
    ".DS_Store",
    "a/Thumbs.db",
    "b/desktop.ini",
    "__MACOSX/a/1.PNG",
    ".cache/x.png",
  ];
  const others = Object.fromEntries([...clutter, "b/scan.nii"].map((name) => [name, "x"]));
  const { column, problems, warnings, found } = await read(["a/1.PNG", "b/2.JpEg"], { others });
  assert.equal([column("image"), problems, found], [["a/1.PNG", "b/2.JpEg"], [], 2]);
  assert.match(warnings[1], /Passed over 1 file besides the images: \S+scan\.nii\.$/);
});

test("a video beside the class folders is passed over, and so is any in them if only stills are wanted", async () => {
  const others = { "talk.mp4": "x", "a/source.mp4": "x", "a/scan.dcm": "x" };
  const { column, problems, warnings } = await read(["a/1.png"], { others, verbatim: "stills" });
  assert.equal([column("image"), problems], [["a/1.png"], []]);
  assert.match(warnings[1], "Passed over 3 files");
  assert.equal((await read(["a/1.png"], { others: { "talk.mp4": "x" } })).problems, []);
});

test("links are followed, but not in circles", async () => {
  const root = folderWith(numberedFiles(["a/1.png"]));
  symlinkSync(folderWith({ "2.png": numbered(2) }), join(root, "b"), "junction");
  symlinkSync(root, join(root, "a", "up"), "junction");
  const { dataset, problems } = await inspectData([root], options);
  assert.equal([dataset.samples.map(({ label }) => label), problems], [["a", "b"], []]);
});

test("CPC-Paired: pairs are joined by name, and groups are strings", async () => {
  const white = ["adenomas/01-1.png", "adenomas/11-1.png", "adenomas/11-2.png", "hyperplastic/011-1.png"];
  const narrow = ["adenomas/00-9.png", "adenomas/11-1.png", "adenomas/11-2.png", "hyperplastic/011-1.png"];
  for (const [first, second] of [
    ["White_light", "NBI"],
    ["CPC/white_light", "CPC/nbi"],
  ]) {
    const data = await read([
      ...white.map((name) => `${first}/${name}`),
      ...narrow.map((name) => `${second}/${name}`),
    ]);
    assert.equal(data.column("paired"), [undefined, ...white.slice(1).map((name) => `${second}/${name}`)]);
    assert.equal(data.column("group"), ["01", "11", "11", "011"]);
    assert.equal([data.classes, data.found, data.skipped], [["adenomas", "hyperplastic"], 5, 1]);
    assertMessages(data.warnings, [
      /1 image, used without a pair: \S+01-1\.png/,
      /Passed over 1 NBI image .*00-9\.png/,
      /may be one: "11" and "011"/,
    ]);
  }
});

const inBothLights = (names) =>
  ["White_light", "NBI"].flatMap((light) => names.map((name) => `${light}/${name}`));

test("CPC-Paired: one fold is a given split, and of several each frame is read once", async () => {
  const first = ["train_fold_0/a/01-1.png", "val_fold_0/a/02-1.png"];
  const one = await read(inBothLights(first));
  assert.equal(one.column("split"), ["train", "validation"]);
  assert.equal(
    one.column("paired"),
    first.map((name) => `NBI/${name}`),
  );

  const two = await read(inBothLights([...first, "train_fold_1/a/02-1.png", "val_fold_1/a/01-1.png"]));
  assert.equal(
    [two.column("group"), two.column("split")],
    [
      ["01", "02"],
      [undefined, undefined],
    ],
  );
  assert.equal([two.found, two.skipped, two.problems], [4, 2, []]);
  assertMessages(two.warnings, [/several folds/]);
});

test("CPC-Paired: a given split that cuts through its only polyp is refused", async () => {
  const { problems } = await read(inBothLights(["train_fold_0/a/01-1.png", "val_fold_0/a/01-2.png"]));
  assertMessages(problems, [/1 group on both sides.*"01".*‹resplit›/]);
});

test("CPC-Paired: two files of one name are not paired by guess", async () => {
  const { problems } = await read([...inBothLights(["a/01-1.png"]), "NBI/a/01-1.jpg"]);
  assertMessages(problems, [/01-1\.jpg and \S+01-1\.png have one class and name/]);
});

test("two lights with train and val folders are paired, not taken for classes", async () => {
  const { column } = await read(inBothLights(["train/a/01-1.png", "val/b/02-1.png"]));
  assert.equal(
    [column("label"), column("split")],
    [
      ["a", "b"],
      ["train", "validation"],
    ],
  );
  assert.equal(column("paired"), ["NBI/train/a/01-1.png", "NBI/val/b/02-1.png"]);
});

const sipakmed = [
  "im_Dyskeratotic/001.bmp",
  "im_Dyskeratotic/CROPPED/001_01.bmp",
  "im_Dyskeratotic/CROPPED/001_02.bmp",
  "im_Superficial-Intermediate/im_Superficial-Intermediate/001.bmp",
  "im_Superficial-Intermediate/im_Superficial-Intermediate/CROPPED/001_01.bmp",
];

test("SIPaKMeD: only the cropped cells, grouped by class and field", async () => {
  const others = { "im_Dyskeratotic/CROPPED/001_01_cyt.dat": "1,2" };
  const { column, classes, found, skipped, warnings } = await read(sipakmed, { others });
  assert.equal(classes, ["Dyskeratotic", "Superficial-Intermediate"]);
  assert.equal(column("group"), ["Dyskeratotic-001", "Dyskeratotic-001", "Superficial-Intermediate-001"]);
  assert.equal([found, skipped], [5, 2]);
  assertMessages(warnings, [/only the cells in CROPPED\. Passed over 2 other images/]);
  assert.equal((await read(sipakmed, { paths: ["im_Dyskeratotic"] })).classes, ["Dyskeratotic"]);
});

const lbc = [
  "High squamous intra-epithelial lesion/HSIL_2 (10).jpg",
  "Negative for Intraepithelial malignancy/NL_10_ (5).jpg",
  "Squamous cell carcinoma/SCC_1 (3).jpg",
  "Squamous cell carcinoma/scc_1 (21).jpg",
];

test("Mendeley LBC: the group is the slide", async () => {
  const { column, classes, problems } = await read(lbc, {
    others: { "Squamous cell carcinoma/Results.csv": "Area" },
  });
  assert.equal([column("group"), classes.length, problems], [["hsil_2", "nl_10", "scc_1", "scc_1"], 3, []]);
});

test("files that Windows numbered are not taken for one slide", async () => {
  assert.is(new Set((await read(["a/photo (1).jpg", "a/photo (2).jpg"])).column("group")).size, 2);
});

test("several layouts merge into one data set; in one folder, what is passed over is named", async () => {
  const names = [...sipakmed.map((name) => `cells/${name}`), ...lbc.map((name) => `lbc/${name}`)];
  const { classes, samples, found, skipped } = await read(names, { paths: ["cells", "lbc"] });
  assert.equal([classes.length, samples.length, found, skipped], [5, 7, 9, 2]);
  assert.match((await read(names)).warnings[0], "Passed over 6 other images");
});

test("an image in both parts of a given split is left out of training", async () => {
  const data = await read(["train/a/1.png", "train/a/2.png"], { others: { "test/a/copy.png": numbered(0) } });
  assert.equal(data.column("image"), ["test/a/copy.png", "train/a/2.png"]);
  assert.equal([data.duplicates.length, data.found, data.skipped], [1, 3, 1]);
  assert.match(data.warnings.at(-1), /Passed over 1 duplicate of held-out images: \S+train.a.1\.png/);
});

test("a missing path, a folder with no images and a lone image are each explained", async () => {
  const { problems } = await read(["1.png"], {
    others: { "notes/a.txt": "" },
    paths: ["gone", "notes", "1.png"],
  });
  assertMessages(problems, [
    /gone does not exist/,
    /notes holds no PNG/,
    /1\.png is one image, with no label/,
  ]);
});

test.run();
