// Groups that nobody named, and splits that the data brings.
import { join } from "node:path";
import sharp from "sharp";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { groupingOf, inferredFrom } from "#dist/data/groups/grouping.js";
import { encodeSampleTable } from "#dist/data/sample-table.js";
import { assignFolds } from "#dist/data/splits/folds.js";
import { splitSamples } from "#dist/data/splits/splits.js";
import { casesByGroup } from "#dist/evaluate/cases.js";
import { Random } from "#dist/random.js";
import { dicom } from "../support/dicom.js";
import { inspectData } from "../support/jobs.js";
import { assertMessages, folderWith, numberedFiles, options, pictureOf, png } from "./support.js";

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const labelOf = (at) => "ab"[at % 2];

async function readFolder(files, reading = {}, data = "") {
  const { dataset, ...inspection } = await inspectData([join(folderWith(files), data)], {
    ...options,
    ...reading,
  });
  const groups = dataset.samples.map(({ group }) => group);
  return {
    ...dataset,
    ...inspection,
    groups,
    count: new Set(groups).size,
    grouping: groupingOf(dataset.samples),
  };
}

/** Each row starts with its image and its label. */
function readSheet(others, rows, reading) {
  const sheet = [["image", "label", ...others], ...rows].join("\n");
  return readFolder(
    { ...numberedFiles(rows.map(([image]) => image)), "data.csv": sheet },
    reading,
    "data.csv",
  );
}

function noise(seed) {
  const random = new Random("noise", seed);
  return pictureOf(24, 24, () => Array(3).fill(random.uniform(20, 235)));
}

test("patients in the names are found in a folder or a sheet, and a manifest remembers how", async () => {
  const rows = times(12, (at) => [`${labelOf(at >> 1)}/P0${at >> 1}_${at}.png`, labelOf(at >> 1)]);
  const folder = await readFolder(numberedFiles(rows.map(([image]) => image)));
  const sheet = await readSheet([], rows);
  const table = encodeSampleTable(folder.samples, (path) => path);
  const again = await readFolder({ "table.csv": table }, {}, "table.csv");
  for (const { count, grouping, warnings, samples } of [folder, sheet, again])
    assert.equal([count, grouping, warnings, inferredFrom(samples)], [6, "inferred", [], ["the file names"]]);
  assertMessages(sheet.readings, [/^Found 6 groups in the file names.*"p00".*‹independent›/]);

  const independent = await readSheet([], rows, { independent: true });
  assert.equal([independent.count, independent.grouping, independent.warnings], [12, "named", []]);
  const named = await readSheet(
    ["group"],
    rows.map((row, at) => [...row, at]),
  );
  assert.equal([named.count, named.grouping], [12, "named"]);
  assert.is((await readSheet([], rows, { verbatim: "all" })).count, 12);
  assert.is((await readSheet([], rows, { unlabelled: true })).count, 6);
});

test("a column is taken by its heading, if it holds ids", async () => {
  const countWith = async (heading, valueOf) =>
    (
      await readSheet(
        [heading],
        times(8, (at) => [`${at}.png`, labelOf(at >> 1), valueOf(at)]),
      )
    ).count;
  for (const heading of [
    "patient",
    "Patient ID",
    "case_id",
    "lesion_id",
    "slide",
    "anon_subject_no",
    "MRN",
    "patient_id (anonymised)",
    "bcr_patient_barcode",
    "患者ID",
  ])
    assert.is(await countWith(heading, (at) => 10 + (at >> 1)), 4, heading);
  assert.is(await countWith("patient", (at) => (at < 4 ? "NA" : "Smith")), 5);
  assert.is(await countWith("patient_age", (at) => 10 + (at >> 1)), 8);
  assert.is(await countWith("case", (at) => (at >> 1) % 2), 8);
  assert.is(await countWith("lesion", (at) => ["flat", "raised", "ulcer"][at % 3]), 8);
  assert.is(await countWith("pT", (at) => `T${at % 4}`), 8);
});

test("groups that share a patient are joined, unless that leaves too few or the user named them", async () => {
  const sheet = (groupOf, reading) =>
    readSheet(
      ["group", "patient_id"],
      times(12, (at) => [`${at}.png`, labelOf(at >> 1), groupOf(at), at >> 1]),
      reading,
    );
  const lesions = await sheet((at) => `lesion ${at}`);
  assert.is(lesions.count, 6);
  assertMessages(lesions.warnings, [/"patient_id" has 6 patients in several groups, which were joined/]);
  assert.is((await sheet(String, { columns: { group: "group" } })).count, 12);
  assertMessages((await sheet((at) => `visit ${at % 2}`)).problems, [
    /‹column: group=patient_id›.*‹column: group=group›/s,
  ]);
});

test("a split that is not understood stops the reading, and heat maps are no samples", async () => {
  const rows = times(8, (at) => [`${at}.png`, labelOf(at), at < 6 ? 0 : 1]);
  for (const heading of ["split", "is_test"]) {
    assertMessages((await readSheet([heading], rows)).problems, [
      /seems to split the data, but holds "0".*‹resplit›/,
    ]);
    assert.equal((await readSheet([heading], rows, { resplit: true })).problems, []);
  }
  const { samples } = await readFolder(
    numberedFiles(["a/1.png", "a/1.grad-cam.png", "b/2.png", "b/2.attention.png"]),
  );
  assert.is(samples.length, 2);
});

test("signs join through one another, but numbers that begin anew for each patient join nothing", async () => {
  const rows = times(8, (at) => [
    `s${at === 2 ? 1 : at}/slide${at === 2 ? 1 : at}_${at}.png`,
    "a",
    `X${at}`,
    at || 1,
    1 + (at % 3),
  ]);
  const chained = await readSheet(["patient", "specimen_id", "n"], rows);
  assert.equal(chained.groups, ["X0", "X0", "X0", "X3", "X4", "X5", "X6", "X7"]);

  const lesions = times(12, (at) => [`${at}.png`, "a", at >> 2, 1 + (at % 4)]);
  assert.is((await readSheet(["patient", "lesion_id"], lesions)).count, 3);
});

test("folders are patients in a sheet's paths too, and under diagnoses whatever they are called", async () => {
  const inSheet = (folderOf) =>
    readSheet(
      [],
      times(16, (at) => [`all/${folderOf(at >> 1)}/${at}.png`, labelOf(at >> 1)]),
    );
  assert.equal((await inSheet((at) => `${at}0${at}`)).groups.slice(1, 3), ["000", "101"]);
  assert.is((await inSheet((at) => `images_${at}`)).grouping, "unknown");
  const names = times(
    24,
    (at) => `${at < 12 ? "benign" : "malignant"}/${"abcdefghijkl"[at >> 1]}son/${at}.png`,
  );
  const { count, classes } = await readFolder(numberedFiles(names));
  assert.equal([count, classes], [12, ["benign", "malignant"]]);
});

test("DICOM's patient id, or else its study, groups files and appears only as a hash", async () => {
  const scans = (patientOf, studyOf) =>
    readFolder(
      Object.fromEntries(
        times(8, (at) => {
          const tags = { 0x00100020: ["LO", patientOf(at)], 0x0020000d: ["UI", `1.2.99887.${studyOf(at)}`] };
          return [`${labelOf(at >> 2)}/${at}.dcm`, dicom({ values: [0, at + 1, 99], tags })];
        }),
      ),
    );
  const byPatient = await scans((at) => `SECRET-${at >> 1}`, String);
  assert.equal([byPatient.count, byPatient.grouping], [4, "inferred"]);
  assert.not.match(JSON.stringify(byPatient), /SECRET|1\.2\.99887/i);
  for (const id of ["", "ANONYMOUS", "12345"])
    assert.is(
      (
        await scans(
          () => id,
          (at) => at >> 1,
        )
      ).count,
      4,
      id,
    );
});

test("with no sign, neighbours are held out together, and cut where the numbers jump", async () => {
  // Ten patients a class, of two to four pictures each.
  const shots = times(20, (patient) => times(2 + ((patient >> 1) % 3), (at) => ({ patient, at }))).flat();
  const nameOf = ({ patient, at }) => `${labelOf(patient)}/IMG_${100 * patient + at}.png`;
  const files = numberedFiles(shots.map(nameOf));
  const { samples, count, grouping, readings, warnings } = await readFolder(files);
  const patientOf = ({ image }) => Math.floor(/IMG_(\d+)/.exec(image.path)[1] / 100);
  assert.equal([count, new Set(samples.map((each) => `${patientOf(each)} ${each.group}`)).size], [20, 20]);
  assert.is(grouping, "unknown");
  assert.match(readings.at(-1), /no patients for 58 files.*20 runs/);
  assertMessages(warnings, [/^Patients are unknown\./]);
  assert.is(new Set(assignFolds(samples, 10, 0)).size, 10);
  const cases = samples.map(({ group }) => ({ group, label: 0, probabilities: [1, 0] }));
  assert.is(casesByGroup(cases).length, 58);

  const table = encodeSampleTable(samples, (path) => path);
  assert.is((await readFolder({ "table.csv": table }, {}, "table.csv")).grouping, "unknown");
  const rows = samples.map(({ image, label }) => [image.path, label]).reverse();
  const reversed = await readFolder(
    { "data.csv": [["image", "label"], ...rows].join("\n") },
    { views: [] },
    "data.csv",
  );
  assert.equal(
    reversed.groups.reverse(),
    samples.map(({ group }) => group),
  );
});

test("a tiny folder can still be split", async () => {
  const { samples } = await readFolder(numberedFiles(times(6, (at) => `${labelOf(at)}/IMG_000${at}.png`)));
  const parts = splitSamples(samples, { validation: 0.2, test: 0.2, seed: 0 });
  assert.equal(
    Object.values(parts).map(({ length }) => length),
    [2, 2, 2],
  );
});

test("near-duplicates are joined, but not a whole class that shares a template", async () => {
  const template = noise(-1);
  const drawn = (at) => {
    const own = noise(at);
    return png({
      ...own,
      pixels: own.pixels.map((level, index) => 0.1 * level + 0.9 * template.pixels[index]),
    });
  };
  const files = Object.fromEntries(
    times(16, (at) => [`${labelOf(at)}/${at}.png`, at % 2 ? png(noise(at)) : drawn(at)]),
  );
  for (const name of ["a/2", "b/3"])
    files[`${name}00.jpg`] = await sharp(files[`${name}.png`]).jpeg({ quality: 100 }).toBuffer();
  const { samples, count, nearDuplicates } = await readFolder(files, { views: [] });
  const groupOf = (name) => samples.find(({ image }) => image.path.endsWith(name)).group;
  assert.equal([count, nearDuplicates.length], [16, 2]);
  assert.equal(["/200.jpg", "/300.jpg"].map(groupOf), ["/2.png", "/3.png"].map(groupOf));
});

const splitRows = (partOf) => times(24, (at) => [`${at}.png`, labelOf(at >> 1), at >> 1, partOf(at)]);
const partsOf = ({ samples }) => samples.map(({ split }) => split);

test("a split column is honoured unasked, and scoring takes its test part", async () => {
  const rows = splitRows((at) => (at < 16 ? "Train" : at < 20 ? "dev" : "test set"));
  const read = (reading, heading = "Split") => readSheet(["patient", heading], rows, reading);
  const parts = [...Array(16).fill("train"), ...Array(4).fill("validation"), ...Array(4).fill("test")];
  assert.equal(partsOf(await read()), parts);
  assert.equal(partsOf(await read({}, "usage")), parts);
  assert.equal(partsOf(await read({ resplit: true })), Array(24).fill(undefined));
  const scored = await read({ heldOutOnly: true });
  assert.equal([partsOf(scored), scored.found, scored.skipped], [parts.slice(20), 24, 20]);
  const odd = await readSheet(
    ["patient", "split"],
    splitRows((at) => (at ? "train" : "tset")),
  );
  assertMessages(odd.problems, [/row 2: the split "tset"/]);
});

test("a given split that parts a patient is mended, or refused if it parts many", async () => {
  const read = (isTest, reading) =>
    readSheet(
      ["patient", "split"],
      splitRows((at) => (isTest(at) ? "test" : "train")),
      reading,
    );
  const mended = await read((at) => at >= 19);
  assert.equal([mended.found, mended.skipped, mended.problems], [24, 1, []]);
  assert.equal(
    mended.samples.filter(({ group }) => group === "9").map(({ split }) => split),
    ["test"],
  );
  assertMessages(mended.warnings, [/1 group on both sides: "9".*row 20/]);
  assertMessages((await read((at) => at % 2)).problems, [/12 groups on both sides.*‹resplit›/]);
  assert.equal((await read((at) => at % 2, { resplit: true })).problems, []);
});

test.run();
