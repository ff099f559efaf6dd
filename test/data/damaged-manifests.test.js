import fc from "fast-check";
import { strToU8, unzipSync, zipSync } from "fflate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { PathFinder } from "#dist/data/sources/image-finder.js";
import { readManifest } from "#dist/data/tables/manifest.js";
import { refusal } from "./support.js";
import { workbook } from "./workbook.js";

const seeded = { seed: 1, numRuns: 300 };
const ROWS = [
  ["image", "paired", "label", "group", "box"],
  ["a.png", "a2.png", "adenoma", "p1", "1 2 3 4"],
  ["b.png", "", "hyperplastic", 17, ""],
];
const CSV = strToU8(ROWS.map((cells) => cells.join()).join("\r\n"));
const XLSX = workbook({ Samples: ROWS });
const SHEET = "xl/worksheets/sheet0.xml";

function read(name, bytes) {
  const files = { kind: async () => "file", list: async () => [], read: async () => bytes };
  return readManifest(files, name, new PathFinder(files, ""), { modalities: ["image", "paired"] });
}

/** Either the file is refused by name, or each of its rows is a whole sample or has a problem that names it. */
async function expectVerdict(name, bytes) {
  const listing = await read(name, bytes).catch((error) => {
    assert.is(error.name, "InputError", error.stack);
    assert.match(error.message, name);
  });
  for (const { sample, problems } of listing?.entries ?? []) {
    for (const problem of problems) assert.match(problem, /^m\.\w+.*, row \d+: /);
    assert.ok(problems.length > 0 || sample.label !== "");
  }
}

/** The bytes with a few runs of them cut out or replaced. */
function damaged(bytes, replacement) {
  const edit = fc.tuple(fc.nat(bytes.length), fc.nat(8), replacement);
  return fc
    .array(edit, { minLength: 1, maxLength: 4 })
    .map((edits) =>
      Uint8Array.from(edits.reduce((all, [at, cut, put]) => all.toSpliced(at, cut, ...put), [...bytes])),
    );
}

const noise = fc.uint8Array({ maxLength: 4 });
const oneOf = (...texts) => fc.constantFrom(...texts).map((text) => strToU8(text));
const withSheet = (xml) => zipSync({ ...unzipSync(XLSX), [SHEET]: xml });
const sheetWith = (rows) =>
  withSheet(
    strToU8(new TextDecoder().decode(unzipSync(XLSX)[SHEET]).replace("</sheetData>", `${rows}</sheetData>`)),
  );

const DAMAGE = [
  ["any bytes", "m.csv", fc.uint8Array({ maxLength: 200 })],
  [
    "a damaged CSV file",
    "m.csv",
    damaged(CSV, fc.oneof(noise, oneOf('"', ",", ";", "\n", "\r", "\t", "1e999"))),
  ],
  ["a damaged archive", "m.xlsx", damaged(XLSX, noise)],
  [
    "a workbook with a damaged sheet",
    "m.xlsx",
    damaged(
      unzipSync(XLSX)[SHEET],
      fc.oneof(noise, oneOf("<", ">", '"', "99999999", "ZZZZZZ", "e9", "-")),
    ).map(withSheet),
  ],
];
for (const [kind, name, contents] of DAMAGE) {
  test(`${kind} gives samples or a clear refusal`, () =>
    fc.assert(
      fc.asyncProperty(contents, (bytes) => expectVerdict(name, bytes)),
      seeded,
    ));
}

/** An archive whose directory says that its first part unpacks to just over the limit. */
function swelling() {
  const bytes = Buffer.from(zipSync({ "a.xml": [new Uint8Array(2 ** 19), { level: 0 }] }));
  const [directoryEntry, unpackedSizeAt] = ["PK\x01\x02", 24];
  bytes.writeUInt32LE(2 ** 28 + 1, bytes.indexOf(directoryEntry) + unpackedSizeAt);
  return new Uint8Array(bytes);
}

const OVER_LIMITS = [
  [
    "m.csv",
    () => strToU8(`image,label\n${"a,b\n".repeat(2 ** 20)}`),
    /1,048,577 rows, over the limit of 1,048,576/,
  ],
  ["m.csv", () => new Uint8Array(2 ** 28 + 1), /limit of 256 MiB/],
  ["m.xlsx", swelling, /limit of 256 MiB/],
  ["m.xlsx", () => sheetWith('<row r="4000000000"/>'), /4,000,000,000 rows/],
  [
    "m.xlsx",
    () => sheetWith('<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'),
    /17,179,869,184 cells/,
  ],
];
for (const [name, bytesOf, message] of OVER_LIMITS) {
  test(`${name} over a limit is refused: ${message}`, async () =>
    assert.match(await refusal(() => read(name, bytesOf())), message));
}

test("a formatted empty cell far from the data is no reason to refuse a workbook", async () => {
  const { entries } = await read("m.xlsx", sheetWith('<row r="9000"><c r="XFD9000" s="0"/></row>'));
  assert.is(entries.length, 2);
});

test("a very long cell is a problem only in a column that is read", async () => {
  const long = "1".repeat(20_000);
  const { entries } = await read("m.csv", strToU8(`image,label,box,mask\na,b,,${long}\na,b,${long},`));
  assert.equal(entries[0].problems, []);
  assert.match(entries[1].problems[0], /row 3: the box has 20000 characters, over the limit of 4096/);
});

test.run();
