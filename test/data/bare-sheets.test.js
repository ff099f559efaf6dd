// Sheets that are given with no options: their columns, their labels and their missing files.
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { boxText } from "#dist/data/images/boxes.js";
import { inspectData } from "../support/jobs.js";
import { assertMessages, folderWith, numberedFiles, options, contentOf } from "./support.js";

const upTo = (count) => Array.from({ length: count }, (_, at) => at);
const IMAGES = upTo(24).map((at) => `${at}.png`);

async function read(lines, { images = IMAGES, root, ...reading } = {}) {
  const folder = folderWith({ ...numberedFiles(images), "data.csv": lines.join("\n") });
  const { dataset, ...inspection } = await inspectData([join(folder, "data.csv")], {
    ...options,
    ...reading,
    root: root && folder,
  });
  return { ...dataset, ...inspection, boxes: dataset.samples.map(({ image }) => boxText(image.box)) };
}

const labelled = (labels, reading) =>
  read(["image;label", ...labels.map((label, at) => `${at}.png;"${label}"`)], reading);

test("the image and the label are found by their headings or their contents", async () => {
  const rows = ["0.png,a,F", "1.png,a,M", "2.png,b,F", "3.png,b,M"];
  const content = contentOf(await read(["image,label,sex", ...rows]));
  for (const header of [
    "Photo,Diagnosis,Sex",
    "Clinic 2024,,\n\nfile_name,dx,eye",
    "Aufnahme,Urteil,Gender",
    "image,Finding Labels,site",
  ]) {
    const data = await read([header, ...rows]);
    assert.equal([data.problems, contentOf(data)], [[], content], header);
    assertMessages(data.readings, [/" as the label\. ‹column› changes that/]);
  }
  assert.equal((await read(["image_id,dx", "0,a", "1,b"], { root: true })).classes, ["a", "b"]);
  assert.equal((await read(["Photo,mask,class", "0.png,1.png,a"])).problems, []);
  assert.is((await read(["Aufnahme", "0.png"], { unlabelled: true })).samples.length, 1);
});

test("where two columns fit, it stops with the option for each", async () => {
  const { problems, found, skipped } = await read(["Photo,Close up,Diagnosis,Grade", "0.png,1.png,a,1"]);
  assertMessages(problems, [
    /‹column: image=Photo›\s+‹column: 'image=Close up'›/,
    /‹column: label=Diagnosis›\s+‹column: label=Grade›/,
  ]);
  assert.equal([found, skipped], [1, 1]);
});

test("a patient's sex is no label, and a first row of data is no header", async () => {
  assertMessages((await read(["Photo,Sex", "0.png,F", "1.png,F", "2.png,M", "3.png,M"])).problems, [
    /no column named "label"/,
  ]);
  assertMessages((await read(["0.png,a", "1.png,a", "2.png,b"])).problems, [/no column named "image"/]);
});

test("a box in four columns is read in the form that its headings say", async () => {
  const forms = {
    "x,y,width,height": "1,2,3,4",
    "Bbox [x,y,w,h]": "1,2,3,4",
    "roi_height,roi_width,Top,Left": "4,3,2,1",
    "width,height,xmin,ymin,xmax,ymax": "8,8,1,2,4,6",
    "x (px),y (px),w,h": "１,2.0E+00,3.0,4",
    "x0,y0,x1,y1": "1,2,4,6",
    "x1,y1,x2,y2": "1,2,4,6",
    "x_center,y_center,w,h": '"2,5",4,3,4',
  };
  for (const [header, cells] of Object.entries(forms)) {
    const { boxes, problems } = await read([`image,label,${header}`, `0.png,a,${cells}`, "1.png,a"]);
    assert.equal([problems, boxes], [[], ["1,2,3,4", ""]], header);
  }
  const rows = ["image,label,x,y,w,h", "0.png,a,1,2,3,4"];
  assert.equal((await read(rows, { columns: { box: "none" } })).boxes, [""]);
  assert.equal((await read(["image,label,a,b,c,d", rows[1]], { columns: { box: "a,b,c,d" } })).boxes, [
    "1,2,3,4",
  ]);
  assertMessages((await read([rows[0], "0.png,a,1,2,,4"])).problems, [
    /row 2: the box's column "w" holds ""/,
  ]);
  assertMessages((await read([rows[0], "0.png,a,0.1,0.2,0.3,0.4"])).problems, [/fractions/]);
  assert.match((await read(["image,label,bbox", "0.png,a,1 2 3 4"])).warnings.join(), /‹column: box=bbox›/);
});

test("several findings in one cell are no class, unless the user names one", async () => {
  for (const both of ["a|b", "a; c", "a, b", "b+a", "a and b", "a b", "['a', 'b']"]) {
    const { problems, found, skipped } = await labelled(["a", "b", both, both]);
    assertMessages(problems, [/row 4: the label .* names several findings.* 2 rows/]);
    assert.equal([found, skipped], [4, 2]);
  }
  assert.equal((await labelled(["a", "b", "a|b"], { mapLabel: { "a|b": "a+b" } })).classes, [
    "a",
    "a+b",
    "b",
  ]);
  assert.equal(
    (await labelled(["adenoma", "adenoma, tubular", "CIN2+", "3+4", "I/II", "no adenoma", "&lt;5 mm"]))
      .problems,
    [],
  );
});

test("a measurement is no class, and numbered classes are", async () => {
  for (const valueOf of [(at) => 7.46 + at, (at) => 40 + 3 * at, (at) => `${at},5 mm`])
    assertMessages((await labelled(upTo(12).map(valueOf))).problems, [
      /is a measurement and not a class, with 12 values in 12 rows/,
    ]);
  assertMessages((await labelled(upTo(24).map((at) => `note ${at}`))).problems, [/an id or free text/]);
  const byPatient = await read([
    "image,label,group",
    ...upTo(24).map((at) => `${at}.png,${at % 6}.25,${at % 6}`),
  ]);
  assertMessages(byPatient.problems, [/is a measurement/]);
  assert.equal((await labelled(upTo(10))).problems, []);
  assert.equal((await labelled(upTo(24).map((at) => (at % 4) / 2))).problems, []);
});

test("another patient's file is never offered", async () => {
  const neighbours = [
    ["P0013_chest.png", "P0001_chest.png"],
    ["AB1234.png", "AC1234.png"],
    ["smith_01.png", "smyth_01.png"],
    ["P013/front.png", "P001/front.png"],
    ["jones/front.png", "smith/front.png"],
    ["011.png", "11.png", "012.png"],
  ];
  for (const [missing, ...images] of neighbours) {
    for (const root of [false, true]) {
      const { problems } = await read(["image,label", `${missing},a`], { images, root: root || undefined });
      assertMessages(problems, [/row 2: (?!.*Did you mean)/]);
    }
  }
  assertMessages((await read(["image,label", "011.png,a", "11.png,a"])).problems, [
    /row 2: (?!.*Did you mean)/,
  ]);
});

test("a sheet of missing files stops early, unless their class is left out", async () => {
  const rows = ["image,label", "0.png,a", ...upTo(1500).map((at) => `gone/${at}.png,b`)];
  for (const unlabelled of [false, true]) {
    const { problems, found, skipped } = await read(rows, { unlabelled });
    assertMessages(problems, [
      /stopped after 1,001 of its 1,501 rows, since 1,000 of their files are missing.*row 3/,
    ]);
    assert.equal([found, skipped], [1501, 1501]);
  }
  assert.equal((await read(rows, { mapLabel: { b: "" } })).problems, []);
});

test.run();
