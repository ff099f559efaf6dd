import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { inspectData } from "../support/jobs.js";
import { assertMessages, folderWith, numbered, numberedFiles, options, contentOf } from "./support.js";
import { workbook } from "./workbook.js";

const images = numberedFiles(["wl/1.png", "wl/2.png", "wl/3.png", "nbi/1.png", "nbi/2.png"]);
const CLEAN = [
  ["image", "paired", "label", "group"],
  ["wl/1.png", "nbi/1.png", "Adenoma", "001017"],
  ["wl/2.png", "nbi/2.png", "Adenoma", "1017"],
  ["wl/3.png", "", "Hyperplastic", "7"],
];
const [HEADER, ...ROWS] = CLEAN;
const text = (rows, delimiter = ",", newline = "\n") =>
  rows.map((cells) => cells.join(delimiter) + newline).join("");

async function read(contents, { name = "data.csv", others = {}, ...changes } = {}) {
  const root = folderWith({ ...images, ...others, [name]: contents });
  const { dataset, ...inspection } = await inspectData([join(root, name)], { ...options, ...changes });
  return { ...dataset, ...inspection, column: (field) => dataset.samples.map((sample) => sample[field]) };
}

async function assertReadAsClean(contents, settings) {
  const { problems, samples } = await read(contents, settings);
  assert.equal(problems, []);
  assert.is(contentOf({ samples }), contentOf(await read(text(CLEAN))));
}

test("a clean manifest", async () => {
  const { column, classes, warnings, found, skipped } = await read(text(CLEAN));
  assert.equal(column("group"), ["001017", "1017", "7"]);
  assert.equal(
    column("paired").map((source) => source?.path.slice(-9)),
    ["nbi/1.png", "nbi/2.png", undefined],
  );
  assert.match(column("origin")[2], /data\.csv, row 4$/);
  assert.equal([classes, found, skipped], [["Adenoma", "Hyperplastic"], 3, 0]);
  assertMessages(warnings, [/Kept apart groups that may be one: "001017" and "1017"/]);
});

const TITLED = [
  ["Polyps, 2024; second reading"],
  [],
  HEADER,
  ROWS[0],
  ["", "", "", ""],
  [],
  ...ROWS.slice(1),
  [],
];
const withCells = (change) => [HEADER, ...ROWS.map((cells) => cells.map(change))];
const SAVED_AS = {
  "a byte-order mark and CRLF": "\ufeff" + text(CLEAN, ",", "\r\n"),
  "mixed line ends": text([HEADER], ",", "\r\n") + text(ROWS, ",", "\r"),
  semicolons: text(CLEAN, ";"),
  tabs: text(CLEAN, "\t"),
  "Excel's separator line": "sep=;\n" + text(CLEAN, ";"),
  "a title and empty rows": text(TITLED, ";"),
  "spaces and capitals in the header": text([[" Image", "PAIRED ", " Label ", "Group\u00a0"], ...ROWS]),
  "spaces around quoted cells": text(withCells((cell) => ` "${cell}" `)),
  "extra columns in another order": text(
    CLEAN.map((cells, at) => [at ? '"a, b\nc"' : "notes", ...cells.toReversed(), at ? '5" wide' : "size"]),
  ),
  "a repeated header": text([HEADER, ROWS[0], HEADER, ...ROWS.slice(1)]),
  "NA for no paired image": text(withCells((cell) => cell || "NA")),
  "backslashes and another letter case in paths": text(
    withCells((cell) =>
      cell.replace(/^(\w+)\/(.*)/, (_, folder, name) => `.\\${folder.toUpperCase()}\\${name}`),
    ),
  ),
  "Latin-1 in a column that is not read": Buffer.from(
    text(CLEAN.map((cells) => [...cells, "café"])),
    "latin1",
  ),
};
for (const [form, contents] of Object.entries(SAVED_AS))
  test(`the same with ${form}`, () => assertReadAsClean(contents));

test("the same as .tsv and as .xlsx, with numbers as numbers and other sheets beside it", async () => {
  await assertReadAsClean(text(CLEAN, "\t"), { name: "data.tsv" });
  const typed = TITLED.map((cells) => cells.map((cell) => (/^[1-9]\d*$/.test(cell) ? Number(cell) : cell)));
  await assertReadAsClean(workbook({ Notes: [["Read twice"]], Polyps: typed }), { name: "data.XLSX" });
});

test("two sheets of samples, or a file that is no workbook, are refused", async () => {
  const two = await read(workbook({ Train: CLEAN, Test: CLEAN }), { name: "data.xlsx" });
  assertMessages(two.problems, [/the sheets "Train" and "Test" each list samples/]);
  assertMessages((await read(text(CLEAN), { name: "data.xlsx" })).problems, [/not an Excel workbook/]);
});

test("other column names are mapped, and the error lists those found", async () => {
  const renamed = text([["Study"], ["Photo", "paired", "Diagnosis", "Patient ID"], ...ROWS], ";");
  await assertReadAsClean(renamed, { columns: { image: "photo", label: "Diagnosis", group: "Patient ID" } });
  assertMessages((await read("Study\nKey;Reading;Patient ID\nx1;a;1\n")).problems, [
    /no column named "image" or "label"\. Its columns are "Key", "Reading", "Patient ID"\. .*‹column: image=NAME› ‹column: label=NAME›/,
  ]);
  assertMessages((await read(text(CLEAN), { columns: { group: "Patient" } })).problems, [
    /no column named "Patient"/,
  ]);
});

test("a column that is mapped to one role does not also play its own", async () => {
  const { column } = await read(text(CLEAN.slice(0, 3)), { columns: { image: "paired" } });
  assert.equal(column("paired"), [undefined, undefined]);
});

test("spellings of a class or a group are one, under the commonest", async () => {
  const rows = [
    ["wl/1.png", "adénoma ", "p1"],
    ["wl/2.png", "Ade\u0301noma", "P1"],
    ["wl/3.png", "Adénoma", "p1"],
  ];
  const { classes, column, warnings } = await read(text([["image", "label", "group"], ...rows]));
  assert.equal([classes, column("group")], [["Adénoma"], ["p1", "p1", "p1"]]);
  assertMessages(warnings, [/"adénoma" as "Adénoma"/, /"P1" as "p1"/]);
});

test("full-width letters and a closing full stop do not make a new class, but a sign does", async () => {
  const labels = ["CIN2", "ＣＩＮ２", "CIN2.", "CIN2+"];
  const rows = Object.keys(images)
    .slice(0, 4)
    .map((name, at) => [name, labels[at]]);
  assert.equal((await read(text([["image", "label"], ...rows]))).column("label"), [
    "CIN2",
    "CIN2",
    "CIN2",
    "CIN2+",
  ]);
});

test("a usable sample keeps its group when its duplicate has a problem", async () => {
  const { column } = await read("image,label,group\nwl/1.png,a,P1\nwl/1.png,a,\n");
  assert.equal(column("group"), ["P1"]);
});

test("a file is found whichever way its accents are composed, and by an absolute path", async () => {
  const others = { "le\u0301sions/cafe\u0301.png": numbered(20), "ü.png": numbered(21) };
  const elsewhere = join(folderWith({ "x.png": numbered(22) }), "x.png");
  const { problems, samples } = await read(`image,label\nlésions/café.png,a\nu\u0308.png,a\n${elsewhere},a`, {
    others,
  });
  assert.equal([problems, samples.length], [[], 3]);
});

test("text that is not UTF-8 is refused where it matters", async () => {
  const latin = await read(Buffer.from("image,label\nwl/1.png,bénin\ncafé.png,a\n", "latin1"));
  assertMessages(latin.problems, [
    /row 2: the label .* Save the file as "CSV UTF-8"/,
    /row 3: the image .* not UTF-8/,
  ]);
  assertMessages((await read(Buffer.from("\ufeff" + text(CLEAN), "utf16le"))).problems, [
    /not UTF-8 text\. Save it as/,
  ]);
});

test("every problem is listed at once, under the sheet's own row number", async () => {
  const rows = [
    [],
    ["Polyps"],
    ["image", "label", "group", "box"],
    ["gone.png", "", "p1", ""],
    [],
    ["wl/1.png", "a", "p2", ""],
    ["wl/1.png", "b", "p2", ""],
    ["wl/2.png", "a", "p3", "4 4 5 4"],
    ["broken.png", "a", "", ""],
    ["", "#N/A", "p4", ""],
    ["wl/3.png", "a", "p5", ""],
  ];
  for (const [name, contents] of [
    ["data.csv", text(rows)],
    ["data.xlsx", workbook({ Polyps: rows })],
  ]) {
    const { problems, found, skipped, column } = await read(contents, { name, others: { "broken.png": "" } });
    assertMessages(problems, [
      /row 4: the label is empty/,
      /row 4: \S+gone\.png does not exist/,
      /row 6 .* labelled "a" here and "b" at \S+, row 7/,
      /row 7 .* labelled "b" here and "a" at \S+, row 6/,
      /row 8: the box 4,4,5,4 reaches outside \S+2\.png, which is 8×8/,
      /row 9: the group is empty/,
      /row 9: \S+broken\.png is empty/,
      /row 10: the image is empty/,
      /row 10: the label is the spreadsheet error #N\/A/,
    ]);
    assert.equal([found, skipped, column("group")], [7, 6, ["p5"]]);
  }
});

test("a cell of several lines counts as one row", async () => {
  const { problems } = await read('image,label,notes\nwl/1.png,a,"one\ntwo"\nwl/2.png,,\n');
  assertMessages(problems, [/row 3: the label is empty/]);
});

test("rows that do not line up with the header are not guessed at", async () => {
  const problemsOf = async (contents) => (await read(contents)).problems;
  assertMessages(await problemsOf("image,label,box\nwl/1.png,a,1,1,4,4\n"), [
    /row 2: it has 6 cells and the header has 3/,
  ]);
  assertMessages(await problemsOf('image,label\nwl/1.png,a\nwl/2.png,"b\nwl/3.png,a\n'), [
    /row 3: a quotation mark/,
  ]);
  assertMessages(await problemsOf('image,label,notes\nwl/1.png,a,"big\nwl/2.png,b,5"\n'), [
    /row 2: a quotation mark/,
  ]);
  assertMessages(await problemsOf('label,notes,image\na,"big,wl/1.png\nb,,wl/2.png\nb,5",wl/3.png\n'), [
    /row 2: a quotation mark/,
  ]);
  assertMessages(await problemsOf("image,label,Label\nwl/1.png,a,b\n"), [
    /row 1: two columns are named "label"/,
  ]);
  assertMessages(await problemsOf("image,label\n"), [/no rows below its header/]);
  assertMessages(await problemsOf(""), [/is empty/]);
});

test("a box may be written in several ways, but only in pixels", async () => {
  const boxed = (box) => read(`image,label,box\nwl/1.png,a,"${box}"\n`);
  for (const box of ["1,2,3,4", "[1, 2, 3, 4]", "1 2 3 4", "1;2;3;4", "1.0,2.2,2.9,3.9"]) {
    assert.equal((await boxed(box)).samples[0].image.box, { x: 1, y: 2, width: 3, height: 4 });
  }
  const faults = {
    "1,2,3": /not four numbers/,
    "1,5;2;3;4": /not four numbers/,
    "0.1,0.1,0.9,0.9": /fractions/,
    "1,2,0,4": /no pixels/,
    "-1,2,3,4": /outside/,
  };
  for (const [box, fault] of Object.entries(faults)) assertMessages((await boxed(box)).problems, [fault]);
});

test("two lesions in one image may have different labels", async () => {
  const { problems, duplicates, classes } = await read(
    "image,label,group,box\nwl/1.png,a,p,0 0 4 4\nwl/1.png,b,p,4 4 4 4\n",
  );
  assert.equal([problems, duplicates, classes], [[], [], ["a", "b"]]);
});

test("the same bytes under several groups are reported, and the groups joined", async () => {
  const rows = [
    "wl/1.png,nbi/1.png,a,p3",
    "copy.png,,a,p2",
    "wl/2.png,nbi/1.png,a,p1",
    "wl/3.png,,b,p2",
    "nbi/2.png,,b,p4",
  ];
  const data = await read([HEADER, ...rows].join("\n"), { others: { "copy.png": images["wl/1.png"] } });
  assert.equal([data.column("group"), data.problems], [["p1", "p1", "p1", "p1", "p4"], []]);
  assertMessages(data.duplicates.map(String), [
    /row 2 \(\S+wl.1\.png\),.*row 3 \(\S+copy\.png\)/,
    /row 2 .*row 4 /,
  ]);
  assertMessages(data.warnings, [/duplicates of 2 images/]);
});

test("marks that were pasted round a label make no new class", async () => {
  for (const label of ["**a**", "<b>a</b>&nbsp;", "\u001b[32ma\u001b[0m"])
    assert.equal((await read(`image,label\nwl/1.png,a\nwl/2.png,${label}\n`)).classes, ["a"]);
  assert.equal((await read("image,label\nwl/1.png,<5 mm\nwl/2.png,***\n")).classes, ["***", "<5 mm"]);
});

test("a label that may mean unknown is refused until the user says what it is", async () => {
  const contents = "image,label\nwl/1.png,a\nwl/2.png,NA\n";
  assertMessages((await read(contents)).problems, [
    /row 3: the label "NA".*‹mapLabel: NA=›.*‹mapLabel: NA=NA›/s,
  ]);
  assert.equal((await read(contents, { mapLabel: { NA: "NA" } })).classes, ["NA", "a"]);
  assert.equal((await read(contents, { mapLabel: { NA: "" } })).classes, ["a"]);
  assert.equal((await read("image,label\nwl/1.png,+\nwl/2.png,-\n")).classes, ["+", "-"]);
});

test("only the modalities asked for are checked", async () => {
  const contents = "image,paired,label\nwl/1.png,gone.png,a\ngone.png,nbi/2.png,a\nwl/3.png,,a\n";
  const ordinary = await read(contents, { modalities: ["image"] });
  assertMessages(ordinary.problems, [/row 3: \S+gone\.png/]);
  assert.equal(ordinary.column("paired"), [undefined, undefined]);
  const enhanced = await read(contents, { modalities: ["paired"] });
  assertMessages(enhanced.problems, [/row 2: \S+gone\.png/, /row 4: it has no paired image/]);
  assertMessages((await read("image,label\nwl/1.png,a", { modalities: ["paired"] })).problems, [
    /no column named "paired"/,
  ]);
});

test.run();
