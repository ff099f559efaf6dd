// What each level of a folder is found to be, and where the finding stops to ask.
import { relative } from "node:path";
import sharp from "sharp";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { listSamples } from "#dist/data/sources/sources.js";
import { nodePlatform } from "#dist/node/platform.js";
import { assertMessages, folderWith, numbered, numberedFiles, pattern, pictureOf, png } from "./support.js";

/** `{a,b}/{1,2}.png` as a shell expands it. */
function expand(text) {
  const [, before, choices, after] = /^(.*?)\{(.*?)\}(.*)$/.exec(text) ?? [];
  return choices === undefined
    ? [text]
    : choices.split(",").flatMap((choice) => expand(before + choice + after));
}

const filesOf = (patterns, contents) =>
  Object.fromEntries(
    [patterns]
      .flat()
      .flatMap(expand)
      .map((name) => [name, contents]),
  );

async function read(patterns, { others = {}, ...options } = {}) {
  const root = folderWith({ ...numberedFiles([patterns].flat().flatMap(expand)), ...others });
  const listing = await listSamples(nodePlatform, [root], { modalities: ["image", "paired"], ...options });
  const samples = listing.entries.map(({ sample }) => sample);
  const local = (source) => source && relative(root, source.path).replaceAll("\\", "/");
  return {
    ...listing,
    layout: / as (\S+):/.exec(listing.readings[0])?.[1],
    offered: Array.from(listing.problems.join().matchAll(/‹layout: (.*?)›/g), ([, layout]) => layout),
    images: samples.map(({ image }) => local(image)),
    pairs: samples.map(({ paired }) => local(paired)),
    valuesOf: (field) => [...new Set(samples.map((sample) => sample[field]))].sort(),
  };
}

const FOUND = [
  ["{a,b}/{1,2,3,4}.png", "class", "a,b"],
  ["{0,1,2,3,4,5,6,7,8,9}/1.png", "class", "0,1,2,3,4,5,6,7,8,9"],
  [
    "{01_tumour,02_stroma,03_a,04_b,05_c,06_d,07_e,18_f}/1.png",
    "class",
    "01_tumour,02_stroma,03_a,04_b,05_c,06_d,07_e,18_f",
  ],
  ["{band,seg}/{1,2,3}.png", "class", "band,seg"],
  ["{mask,no_mask}/{1,2,3}.png", "class", "mask,no_mask"],
  ["{with_mask,bare}/{101,102,103}.png", "class", "bare,with_mask"],
  ["download/data/{a,b}/1.png", "any/any/class", "a,b"],
  [["a/a/1.png", "b/b/1.png"], "class", "a,b"],
  ["fold_{0,1,2}/{all,hem}/1.png", "fold/class", "all,hem"],
  ["{all,hem}/Fold {1,2}/1.png", "class/fold", "all,hem"],
  ["cv{1,2}/{train,val}/{a,b}/1.png", "fold/split/class", "a,b"],
  ["{Training Data,test_set}/{a,b}/1.png", "split/class", "a,b"],
  ["{a,b}/{train,test}/1.png", "class/split", "a,b"],
  ["batch{1,2}/{a,b}/1.png", "any/class", "a,b"],
  ["{a,b}/{40X,100X}/1.png", "class", "a,b"],
  ["{benign,malignant}/{left,right}/1.png", "class", "benign,malignant"],
  [["a/P0{1,2}/{1,2}.png", "b/P03/1.png"], "class/patient", "a,b", "P01,P02,P03"],
  [["a/{17,23}/1.png", "b/{41,58}/1.png"], "class/patient", "a,b", "17,23,41,58"],
  ["{10253,10254,9036}/{0,1}/1.png", "patient/class", "0,1", "10253,10254,9036"],
  [["case 1/a/1.png", "case 2/b/1.png"], "patient/class", "a,b", "case 1,case 2"],
  [["train/a/pt1/study{1,2}/1.png", "val/b/pt2/study1/1.png"], "split/class/patient", "a,b", "pt1,pt2"],
  ["cancer/P{1,2}/1.png", "class/patient", "cancer", "P1,P2"],
  ["{clinical,dermoscopic}/{a,b}/{1,2}.png", "paired=dermoscopic/class", "a,b"],
  ["{a,b}/P{1,2}/{WL,BLI}/1.png", "class/patient/paired=BLI", "a,b", "P1,P2"],
];
for (const [patterns, layout, classes, groups = ""] of FOUND) {
  test(`${patterns} is ${layout}`, async () => {
    const data = await read(patterns);
    assert.equal(
      [
        data.problems,
        data.layout.replace(/(\/any)+$/, ""),
        data.valuesOf("label").join(),
        data.valuesOf("group").join(),
        data.passedOver,
      ],
      [[], layout, classes, groups, 0],
    );
  });
}

const IN_DOUBT = [
  [
    ["upper/{ulcer,z-line}/1.png", "lower/{polyp,caecum}/1.png"],
    ["class/any", "class/patient", "any/class"],
  ],
  [
    ["benign/adenosis/1.png", "benign/cyst/1.png", "malignant/ductal/1.png"],
    ["class/any", "class/patient", "any/class"],
  ],
  ["{Leeds,York}/{benign,malignant}/1.png", ["class/any", "any/class"]],
  ["{T1,T2}/{a,b}/1.png", ["any/class", "paired=T1/class", "paired=T2/class"]],
];
for (const [patterns, layouts] of IN_DOUBT) {
  test(`${patterns} stops, and each layout on offer reads it`, async () => {
    const { offered, entries, passedOver } = await read(patterns);
    assert.equal([offered, entries, passedOver], [layouts, [], [patterns].flat().flatMap(expand).length]);
    for (const layout of layouts) {
      const data = await read(patterns, { layout });
      assert.equal([data.problems, data.layout, data.valuesOf("label").length > 1], [[], layout, true]);
    }
  });
}

const NO_CLASSES = [
  ["{train,test}/1.png", /\(a split\)/],
  ["fold{1,2}/1.png", /\(folds\)/],
  ["P0{1,2,3}/1.png", /\(patients\)/],
  ["images_00{1,2}/1.png", /\(no class\)/],
  [["clinical/17.png", "dermoscopic/52.png"], /\(views of the same cases\)/],
  ["{before,after}/ISIC_{4711,5012,9310}.png", /\(views of the same cases\)/],
];
for (const [patterns, kind] of NO_CLASSES) {
  test(`${patterns} has no classes, unless the user says so`, async () => {
    const { problems, offered } = await read(patterns, { others: { "labels.csv": "" } });
    assertMessages(problems, [kind]);
    assert.match(problems[0], /give it in place of the folder: \S+labels\.csv/);
    assert.equal(offered, ["class"]);
    assert.ok((await read(patterns, { layout: "class" })).valuesOf("label").length > 1);
  });
}

test("nested classes may end at different depths", async () => {
  const data = await read(["abnormal/{polyp,ulcer}/1.png", "normal/1.png"], { layout: "any/class" });
  assert.equal(data.valuesOf("label"), ["normal", "polyp", "ulcer"]);
});

test("a layout that does not fit the folder is refused", async () => {
  const faults = {
    "any/class/patient": /names 3 levels of folders, and \S+ has 2/,
    patient: /no level as the class/,
    "paired=z/class": /names no folder.*"x", "y"/,
  };
  for (const [layout, fault] of Object.entries(faults))
    assertMessages((await read("{x,y}/a/1.png", { layout })).problems, [fault]);
});

test("pairs are joined by name, with or without the modality in it", async () => {
  const data = await read([
    "a/white light/{1,2,3}_WL.png",
    "a/nbi/{1,2,4}_NBI.png",
    "b/{white light,nbi}/1.png",
  ]);
  assert.equal(data.pairs, ["a/nbi/1_NBI.png", "a/nbi/2_NBI.png", undefined, "b/nbi/1.png"]);
  assert.is(data.passedOver, 1);
});

test("folds that deal the same images out anew give each once, and one fold gives a split", async () => {
  const others = {
    ...filesOf("{fold1/train,fold2/val}/a/1.png", numbered(1)),
    ...filesOf("{fold1/val,fold2/train}/b/1.png", numbered(2)),
  };
  const several = await read([], { others });
  assert.equal([several.images.length, several.passedOver, several.valuesOf("split")], [2, 2, [undefined]]);
  assert.equal((await read("{train,val}_fold_0/{a,b}/1.png")).valuesOf("split"), ["train", "validation"]);
});

const PHOTO = png(pattern(40, 30));
const painted = (level) =>
  png(pictureOf(40, 30, (x, y) => Array(3).fill(x > 9 && y > 9 && x < 25 ? level : 0)));
const MASKS = [
  ["{a,b}/case ({1,2}).png", "{a,b}/case ({1,2})_mask{,_1}.png", painted(255)],
  ["{a,b}/{1,2}.png", "{a,b}/{1,2}-outline.png", painted(1)],
  ["{a,b}/img_{1,2}.png", "{a,b}/mask_{1,2}.png", painted(255)],
  ["{a,b}/{1,2}.png", "{a,b}/{1,2}_GT.png", PHOTO],
  ["{a,b}/images/{1,2}.png", "{a,b}/masks/{1,2}.png", painted(255)],
  ["{a,b}/Bilder/{1,2}.png", "{a,b}/Umrisse/{1,2}.jpg", await sharp(painted(255)).jpeg().toBuffer()],
  ["images/{a,b}/{1,2}.png", "labels/{a,b}/{1,2}.png", painted(2)],
  ["{a,b}/{1,2}.png", "ground truth/{7,8}.png", painted(255)],
];
for (const [images, masks, mask] of MASKS) {
  test(`${masks} are masks, and no samples`, async () => {
    const data = await read([], { others: { ...filesOf(images, PHOTO), ...filesOf(masks, mask) } });
    assert.equal([data.problems, data.images, data.valuesOf("label")], [[], expand(images), ["a", "b"]]);
    assert.is(data.passedOver, expand(masks).length);
    assert.match(data.warnings.join(), /masks among the images/);
  });
}

test("a class of bright shapes on black is no set of masks", async () => {
  const others = { ...filesOf("{a,b}/{1,2}.png", PHOTO), ...filesOf("c/{1,2}.png", painted(255)) };
  assert.equal((await read([], { others })).valuesOf("label"), ["a", "b", "c"]);
});

test("images and their masks are not two classes", async () => {
  for (const [images, masks] of [
    ["train", "train_gt"],
    ["images", "masks"],
    ["Original", "Drawn"],
  ]) {
    const others = {
      ...filesOf(`${images}/{1,2}.png`, PHOTO),
      ...filesOf(`${masks}/{1,2}.png`, painted(255)),
    };
    const { problems, passedOver, entries } = await read([], { others });
    assertMessages(problems, [/no folders that seem to be classes/]);
    assert.equal([entries, passedOver], [[], 4]);
  }
});

test("to predict, every file is listed or named, and patients' folders are groups", async () => {
  const others = filesOf(["P1/{2.HEIC,1.heic}", "notes.pdf"], "x");
  const data = await read("P{1,2}/1.png", { others, unlabelled: true, modalities: ["image"] });
  assert.equal(
    [data.images, data.valuesOf("group")],
    [
      ["P1/1.png", "P1/2.HEIC", "P2/1.png"],
      ["P1", "P2"],
    ],
  );
  assertMessages(data.warnings, [/2 files besides the images: \S+1\.heic, \S+notes\.pdf/]);
});

test("a run that was recorded before levels were found goes on with the samples that it had", async () => {
  const others = { "fold1/P1/1_mask.png": painted(255), "fold1/2.heic": "x" };
  const data = await read("fold{1,2}/P{1,2}/1.png", { verbatim: "all", others });
  assert.equal(
    [data.valuesOf("label"), data.valuesOf("group"), data.images.length],
    [["fold1", "fold2"], [""], 5],
  );
});

test.run();
