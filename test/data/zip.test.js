import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { strToU8, zipSync } from "fflate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { withZips } from "#dist/data/sources/zip/zip-files.js";
import { localFiles } from "#dist/node/storage/local-files.js";
import { inspectData } from "../support/jobs.js";
import {
  assertMessages,
  folderWith,
  numbered,
  numberedFiles,
  options,
  refusal,
  contentOf,
} from "./support.js";

const IMAGES = numberedFiles(["set/bénin/1.png", "set/bénin/2.png", "set/malin/1.png"]);
const ENTRY = "PK\x01\x02";

async function read(bytes, inner = "", reading = {}) {
  const root = folderWith({ "Data.ZIP": bytes });
  const { dataset, ...inspection } = await inspectData([join(root, "Data.ZIP", inner)], {
    ...options,
    ...reading,
  });
  assert.equal(readdirSync(root), ["Data.ZIP"]);
  return { ...dataset, ...inspection };
}

/** Changes a field of the first entry in the directory. */
function withField(zip, offset, value, bytes = 4) {
  const changed = Buffer.from(zip);
  changed.writeUIntLE(value, changed.indexOf(ENTRY) + offset, bytes);
  return changed;
}

/** The same archive of one file, with every size and offset in its 64-bit field. */
function asZip64(zip) {
  const bytes = Buffer.from(zip);
  const words = (...values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);
  const [start, end] = [bytes.indexOf(ENTRY), bytes.length - 22];
  const entry = Buffer.concat([
    bytes.subarray(start, end),
    Buffer.from([1, 0, 24, 0]),
    words(...[24, 20, 42].map((at) => bytes.readUInt32LE(start + at))),
  ]);
  entry.fill(255, 20, 28).fill(255, 42, 46).writeUInt16LE(28, 30);
  return Buffer.concat([
    bytes.subarray(0, start),
    entry,
    ...[Buffer.from("PK\x06\x06"), words(44), Buffer.alloc(12), words(1, 1, entry.length, start)],
    ...[Buffer.from("PK\x06\x07\0\0\0\0"), words(start + entry.length), Buffer.from([1, 0, 0, 0])],
    bytes.subarray(end).fill(255, 8, 20),
  ]);
}

test("a zip file gives what its folder gives, however it was packed", async () => {
  const { dataset } = await inspectData([folderWith(IMAGES)], options);
  const backslashed = Object.fromEntries(
    Object.entries(IMAGES).map(([name, bytes]) => [name.replaceAll("/", "\\"), bytes]),
  );
  const inCodePage = Buffer.from(
    Buffer.from(zipSync(numberedFiles(Object.keys(IMAGES).map((name) => name.replace("é", "E")))))
      .toString("latin1")
      .replaceAll("bEnin", "b\x82nin"),
    "latin1",
  );
  const cluttered = { ...IMAGES, "__MACOSX/set/._1.png": strToU8("x") };
  for (const zip of [zipSync(cluttered), zipSync(IMAGES, { level: 0 }), zipSync(backslashed), inCodePage]) {
    const { problems, samples, classes } = await read(zip);
    assert.equal([problems, classes, contentOf({ samples })], [[], ["bénin", "malin"], contentOf(dataset)]);
  }
  assert.equal((await read(asZip64(zipSync({ "a/1.png": numbered(1) })))).classes, ["a"]);
});

test("a sheet inside it is pointed out, and finds its images there", async () => {
  const zip = zipSync({
    ...numberedFiles(["images/1.png", "images/2.png"]),
    "labels.csv": strToU8("image,label\nimages/1.png,a\nimages/2.png,b"),
  });
  assertMessages((await read(zip)).problems, [/give it in place of the folder: \S+Data\.ZIP.labels\.csv/]);
  assert.equal((await read(zip, "labels.csv")).classes, ["a", "b"]);
});

const ONE = zipSync({ "a/1.png": new Uint8Array(5000) });
const REFUSED = [
  [zipSync({ ...IMAGES, "../a/1.png": numbered(9) }), /"\.\.\/a\/1\.png", which leads outside/],
  [zipSync({ "/a/1.png": numbered(9) }), /leads outside/],
  [withField(ONE, 24, 2 ** 31), /would unpack to 2\.0 GiB, over the limit/],
  [withField(ONE, 24, 100), /1\.png is damaged in its zip/],
  [withField(ONE, 16, 7), /1\.png is damaged in its zip/],
  [withField(ONE, 8, 1, 2), /has a password/],
  [withField(ONE, 10, 9, 2), /packed by method 9/],
  [ONE.subarray(0, -30), /cut short/],
  [zipSync({ "a/clip.mp4": numbered(1) }), /video, which cannot be read inside a zip/],
];
for (const [zip, fault] of REFUSED)
  test(`refused: ${fault}`, async () => assertMessages((await read(zip)).problems, [fault]));

test("other archives are refused by name, and a folder may be named as a zip file is", async () => {
  const root = folderWith({ "a.tar.gz": "x", "b.zip/a/1.png": numbered(1) });
  assertMessages((await inspectData([join(root, "a.tar.gz")], options)).problems, [
    /is an archive.*Unpack it/,
  ]);
  assert.is((await inspectData([join(root, "b.zip")], options)).dataset.samples.length, 1);
});

test("a zip file that is replaced is read anew", async () => {
  const zip = join(folderWith({ "a.zip": zipSync({ "1.txt": strToU8("one") }) }), "a.zip");
  assert.is(new TextDecoder().decode(await localFiles.read(join(zip, "1.txt"), 2)), "on");
  writeFileSync(zip, zipSync({ "two.txt": strToU8("two") }));
  assert.match(await refusal(() => localFiles.read(join(zip, "1.txt"))), /does not exist/);
});

test("a damaged zip file gives the right bytes or a clear refusal", async () => {
  const zip = asZip64(zipSync({ "1.txt": strToU8("lumen ".repeat(20)) }));
  const edits = fc.array(fc.tuple(fc.nat(zip.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
  async function expectVerdict(changes) {
    const bytes = Uint8Array.from(zip);
    for (const [at, value] of changes) bytes[at] = value;
    const files = withZips({ resolve: (path) => path }, async () => ({
      size: bytes.length,
      slice: async (start, length) => bytes.slice(start, start + length),
    }));
    await files.read("a.zip/1.txt").then(
      (text) => assert.is(new TextDecoder().decode(text), "lumen ".repeat(20)),
      (error) => assert.is(error.name, "InputError", error.stack),
    );
  }
  await fc.assert(fc.asyncProperty(edits, expectVerdict), { seed: 1, numRuns: 500 });
});

test.run();
