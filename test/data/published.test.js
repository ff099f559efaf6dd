// Sheets as data sets publish them, and the options that turn them into samples.
import { writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { columnValues } from "#dist/data/labels.js";
import { encodeSampleTable } from "#dist/data/sample-table.js";
import { inspectData } from "../support/jobs.js";
import { assertMessages, folderWith, numberedFiles, options, refusal, contentOf } from "./support.js";
import { workbook } from "./workbook.js";

const IMAGES = numberedFiles([1, 2, 3].flatMap((n) => [`photos/A_${n}.png`, `photos/scope/B_${n}.PNG`]));
const METADATA = [
  "lesion,kind,id,Site",
  "L1,clinical,A_1,Leeds",
  "L1,dermoscopic,B_1,Leeds",
  "L2,Dermoscopic,B_2,leeds",
  "L2,clinical,A_2,leeds",
  "L3,clinical,A_3,York",
  "L3,dermoscopic,B_3,York",
];
const TRUTH = ["Lesion;BCC;MEL;NV", "L2;0,0;0,0;1,0", "L1;1.0E+00;0.0;0E-01", "L3;0;0;1"];
const PUBLISHED = {
  join: ["truth.csv"],
  root: ".",
  columns: { image: "id", group: "lesion" },
  oneHot: ["BCC", "NV"],
  pairedWhen: { kind: "dermoscopic" },
};

/** Inspects `data`, among `files` whose lists are lines. Each sample is given as "image paired label group split". */
async function read(files, { data = "data.csv", ...reading } = {}) {
  const contents = Object.entries(files).map(([name, each]) => [
    name,
    Array.isArray(each) ? each.join("\n") : each,
  ]);
  const root = folderWith({ ...IMAGES, ...Object.fromEntries(contents) });
  const here = (path) => path && join(root, path);
  const paths = { join: reading.join?.map(here), root: here(reading.root) };
  const { dataset, ...inspection } = await inspectData([here(data)], { ...options, ...reading, ...paths });
  const local = (source) => source && relative(root, source.path).replaceAll("\\", "/");
  const lines = dataset.samples.map(({ image, paired, label, group, split }) =>
    [local(image), local(paired), label, group, split].filter(Boolean).join(" "),
  );
  return { ...dataset, ...inspection, lines, root };
}

const published = (metadata = METADATA, truth = TRUTH, changes = {}) =>
  read({ "data.csv": metadata, "truth.csv": truth }, { ...PUBLISHED, ...changes });

test("a row for each image, one-hot labels in a second sheet and images by id give the pairs", async () => {
  const expected = [
    "photos/A_1.png photos/scope/B_1.PNG BCC L1",
    "photos/A_2.png photos/scope/B_2.PNG NV L2",
    "photos/A_3.png photos/scope/B_3.PNG NV L3",
  ];
  const { lines, problems, warnings, found } = await published();
  assert.equal([lines, problems, warnings, found], [expected, [], [], 3]);
  assert.equal((await published(TRUTH, METADATA)).lines.toSorted(), expected);
  const ordinary = await published(METADATA, TRUTH, { modalities: ["image"] });
  assert.equal(ordinary.lines[1], "photos/A_2.png NV L2");
});

test("a sheet's other columns stay with each sample, under one spelling", async () => {
  const { samples } = await published();
  assert.equal(columnValues(samples, "site"), ["Leeds", "Leeds", "York"]);
  assert.match(await refusal(() => columnValues(samples, "scope")), /"kind", "Site", "MEL"/);
});

test("the clean manifest gives the same data with no options", async () => {
  const first = await published(METADATA, TRUTH, { mapLabel: { NV: "-ve" } });
  const text = encodeSampleTable(first.samples, (path) => relative(first.root, path));
  assert.match(text, ",'-ve,");
  writeFileSync(join(first.root, "clean.csv"), text);
  const { dataset } = await inspectData([join(first.root, "clean.csv")], options);
  assert.is(contentOf(dataset), contentOf(first));
  assert.equal(columnValues(dataset.samples, "Site"), ["Leeds", "Leeds", "York"]);
});

test("a row of another class is passed over, and one of two classes or of none that is legible is a problem", async () => {
  const other = await published(METADATA, TRUTH.with(3, "L3;0;1;0"));
  assert.equal([other.found, other.skipped, other.problems], [3, 1, []]);
  assertMessages(other.warnings, [/1 sample marked as none of "BCC", "NV": \S+, row 6 with \S+, row 4/]);
  const { problems } = await published(METADATA, [TRUTH[0], "L1;1;0;1", "L2;0.4;0;0", TRUTH[3]], {
    modalities: ["image"],
  });
  assert.match(problems.join(), /marked as "BCC" and "NV".*"BCC" holds "0\.4"/);
});

test("a join never guesses: no match, two matches and no shared column are each named", async () => {
  const joined = (rows) =>
    read({ "data.csv": ["image,id", "photos/A_1.png,17"], "b.csv": rows }, { join: ["b.csv"] });
  const near = await joined(["id,label", "17.0,a"]);
  assertMessages(near.problems, [/row 2: no row of \S+b\.csv has the id "17"\. Its row 2 has "17\.0"/]);
  assert.match(near.warnings[0], /Nothing in \S+ matches 1 row of \S+b\.csv: 2/);
  assertMessages((await joined(["id,label", "17,a", "17,b"])).problems, [
    /rows 2, 3 of \S+ all have the id "17"/,
  ]);
  assert.equal((await joined(["Read twice", "ID,label", "17,a", "17,a"])).classes, ["a"]);
  assertMessages((await joined(["case,label", "17,a"])).problems, [
    /shares no column.*"case", "label".*"image", "id"/,
  ]);
  assertMessages((await joined(["id,site", "17,a"])).problems, [/joined to \S+ has no column named "label"/]);
});

test("pairs are not guessed among several, and a column can say which belong together", async () => {
  const rows = METADATA.map((row, at) => `${row},${at === 0 ? "patient" : "P"}`);
  const columns = { image: "id", group: "patient" };
  assert.match(
    (await published(rows, TRUTH, { columns })).problems[0],
    /3 ordinary images and 3 paired ones.*‹column: pair=NAME›/,
  );
  const { lines } = await published(rows, TRUTH, { columns: { ...columns, pair: "lesion" } });
  assert.is(lines[1], "photos/A_2.png photos/scope/B_2.PNG NV P");

  const halves = await published(METADATA.filter((row) => !/B_1|A_2/.test(row)));
  assert.equal([halves.found, halves.skipped], [3, 1]);
  assertMessages(halves.warnings, [/1 image, used without a pair/, /1 paired image with no ordinary one/]);
  const misspelt = await published(METADATA, TRUTH, { pairedWhen: { kind: "dermo" } });
  assertMessages(misspelt.problems, [/matches no row.*"clinical", "dermoscopic"/]);
});

test("below a root, a name finds one file or says why not", async () => {
  const rows = ["image,label", "a_1,a", "scope\\B_1,a", "C:\\old\\photos\\A_2.png,a", "A_3,a", "B_02,a"];
  const { lines, problems } = await read({ "data.csv": rows, "more/A_3.jpg": "" }, { root: "." });
  assert.equal(
    lines.map((line) => line.split(" ")[0]),
    ["photos/A_1.png", "photos/scope/B_1.PNG", "photos/A_2.png"],
  );
  assertMessages(problems, [
    /row 5: "A_3" may be any of \S+A_3\.jpg, \S+A_3\.png/,
    /row 6: .* Did you mean \S+B_2\.PNG\?/,
  ]);
});

test("a missing image gets its near match", async () => {
  const { problems } = await read({
    "data.csv": ["image,label", "photos/A_1.jpg,a", "B_1,a", "photos/lesoin-17.png,a", "photos/zzz.png,a"],
    "photos/lesion-17.png": "",
  });
  assertMessages(problems, [
    /A_1\.jpg does not exist\. Did you mean \S+A_1\.png\?$/,
    /Did you mean \S+B_1\.PNG\? With ‹root: /,
    /Did you mean \S+lesion-17\.png\?$/,
    /zzz\.png does not exist\. Check the path/,
  ]);
});

test("a split column is kept, named or not", async () => {
  const rows = [
    "image,label,group,set",
    "photos/A_1.png,a,1,Training",
    "photos/A_2.png,a,2,val",
    "photos/A_3.png,a,3,TEST",
  ];
  const named = (lines) => read({ "data.csv": lines }, { columns: { split: "set" } });
  assert.equal(
    (await named(rows)).samples.map(({ split }) => split),
    ["train", "validation", "test"],
  );
  assertMessages((await named(rows.with(1, "photos/A_1.png,a,1,3"))).problems, [
    /row 2: the split "3" is not/,
  ]);
  const unnamed = await read({ "data.csv": rows });
  assert.equal([unnamed.samples[2].split, unnamed.warnings], ["test", []]);
});

test("a patient's column that spans groups joins them, and says so", async () => {
  const withPatients = (last) =>
    read({
      "data.csv": ["image,label,group,Patient ID", "photos/A_1.png,a,L1,7", `photos/A_2.png,a,L2,${last}`],
    });
  assertMessages((await withPatients(7)).warnings, [
    /"Patient ID" has 1 patient in several groups, which were joined.*group=Patient ID/,
  ]);
  assert.equal((await withPatients(8)).warnings, []);
});

test("ids that may be one are kept apart, with a note", async () => {
  const rows = [
    "image,label,group",
    "photos/A_1.png,1,17",
    "photos/A_2.png,1.0,17.0",
    "photos/A_3.png,10,170",
  ];
  const { classes, warnings } = await read({ "data.csv": rows });
  assert.equal(classes, ["1", "1.0", "10"]);
  assertMessages(warnings, [
    /labels that may be one: "1" and "1\.0"\. If/,
    /groups that may be one: "17" and "17\.0"\. If/,
  ]);
});

test("groups come from a pattern, in a folder or a sheet", async () => {
  const names = [
    "a/p1/153354589-153354606-001.BMP",
    "a/p1/153354589-153354606-002.BMP",
    "b/p2/148494967-1-001.BMP",
  ];
  const files = Object.fromEntries(names.map((name, at) => [`cells/${name}`, Object.values(IMAGES)[at]]));
  files["data.csv"] = ["image,label,group", ...names.map((name) => `cells/${name},a,`)];
  const groupsOf = async (groupFrom, data = "cells") => {
    const { samples, warnings, problems } = await read(files, { groupFrom, data });
    assert.equal(warnings, []);
    return [...samples.map(({ group }) => group), ...problems];
  };
  assert.equal(await groupsOf("^(\\d+)-"), ["153354589", "153354589", "148494967"]);
  assert.equal(await groupsOf("^\\d{3}", "data.csv"), ["153", "153", "148"]);
  assert.equal(await groupsOf("(\\w+)/(p\\d)/"), ["a-p1", "a-p1", "b-p2"]);
  assert.match((await groupsOf("^(15)"))[2], /148494967-1-001\.BMP: ‹groupFrom: \^\(15\)› finds no group/);
});

test("labels are merged, renamed and left out, each once", async () => {
  const rows = [
    "image,label,group",
    "photos/A_1.png,LSIL,1",
    "photos/A_2.png,HSIL,2",
    "photos/A_3.png,abnormal,3",
    "gone.png,Unsure,4",
  ];
  const mapLabel = { lsil: "abnormal", HSIL: "abnormal", abnormal: "other", unsure: "", SCC: "abnormal" };
  const { samples, found, skipped, problems, warnings } = await read({ "data.csv": rows }, { mapLabel });
  assert.equal(
    [samples.map(({ label }) => label), found, skipped, problems],
    [["abnormal", "abnormal", "other"], 4, 1, []],
  );
  assertMessages(warnings, [/Left out 1 sample of "Unsure"/, /names "SCC", which no sample has/]);
  assert.match(
    await refusal(() => read({ "data.csv": rows }, { mapLabel: { a: "b", A: "c" } })),
    /to both "b" and "c"/,
  );
});

test("in a workbook, an error or a formula with no saved value is never read as empty", async () => {
  const paired = [
    { type: "e", xml: "<f>VLOOKUP(A2)</f><v>#N/A</v>" },
    { xml: "<f>A3</f><v></v>" },
    { type: "str", xml: '<f t="shared" si="0"/>' },
    { type: "str", xml: '<f>""</f><v></v>' },
    { type: "str", xml: "<f>A6</f><v>photos/scope/B_1.PNG</v>" },
  ];
  const names = Object.keys(IMAGES).filter((name) => !name.includes("B_1"));
  const rows = [
    ["image", "paired", "label", "unread"],
    ...paired.map((cell, at) => [names[at], cell, "a", paired[0]]),
  ];
  const { problems, samples } = await read(
    { "data.xlsx": workbook({ Polyps: rows }) },
    { data: "data.xlsx" },
  );
  assertMessages(problems, [
    /row 2: the paired image is the spreadsheet error #N\/A, in cell B2/,
    /row 3: the paired image, in cell B3, is a formula with no saved value/,
    /row 4: the paired image, in cell B4, is a formula with no saved value/,
  ]);
  assert.equal(
    samples.map((sample) => Boolean(sample.paired)),
    [false, true],
  );
});

test("an option for sheets is refused for a folder", async () => {
  assert.match(
    await refusal(() => read({}, { data: "photos", oneHot: ["a"] })),
    /‹oneHot› says how to read a manifest/,
  );
});

test.run();
