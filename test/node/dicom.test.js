// test/reference/dicom_images.py makes the files, and pydicom's picture of each.
import { readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { decodeFile, decodeImage } from "#dist/node/images/decode.js";
import { assertMessages, assertSamePicture, folderWith, options, readPng, refusal } from "../data/support.js";
import { FIXTURES } from "../support/command.js";
import { dicom } from "../support/dicom.js";
import { inspectData } from "../support/jobs.js";

const folder = join(FIXTURES, "dicom");
const fixture = (name) => readFileSync(join(folder, name));
const names = readdirSync(folder).filter((name) => name.endsWith(".dcm"));

/** Every frame, one below another. */
async function stackedFrames(path) {
  const frames = [];
  for await (const { picture } of decodeFile({ path, frameRate: 1000 })) frames.push(picture);
  const [{ width, height }] = frames;
  return { width, height: height * frames.length, pixels: Buffer.concat(frames.map(({ pixels }) => pixels)) };
}

function edited(name, from, to) {
  const text = fixture(name).toString("latin1");
  assert.ok(text.includes(from));
  return Buffer.from(text.replace(from, to), "latin1");
}

test("each kind gives pydicom's picture", async () => {
  assert.is(names.length, 14);
  for (const name of names) {
    const expected = readPng(fixture(name.replace(".dcm", ".png")));
    assertSamePicture(await stackedFrames(join(folder, name)), expected, { name, levels: 1 });
  }
});

test("a file that is cut short is refused, never padded", async () => {
  for (const name of names) {
    for (const share of [0.2, 0.7, 0.97]) {
      const bytes = fixture(name);
      const path = join(folderWith({ name: bytes.subarray(0, bytes.length * share) }), "name");
      assert.match(
        await refusal(() => stackedFrames(path)),
        /truncated or damaged|with no image/,
        `${name} at ${share}`,
      );
    }
  }
});

test("compressed pixels that end early are refused, though the file is whole", async () => {
  for (const name of ["jpeg-rgb.dcm", "jpeg-lossless.dcm", "jpeg-ls.dcm", "jpeg-2000.dcm"]) {
    const bytes = fixture(name);
    const length = bytes.lastIndexOf(Buffer.of(0xfe, 0xff, 0x00, 0xe0)) + 4;
    bytes.writeUInt32LE(bytes.readUInt32LE(length) - 40, length);
    const end = bytes.lastIndexOf(Buffer.of(0xff, 0xd9));
    const shorter = Buffer.concat([bytes.subarray(0, end - 40), bytes.subarray(end)]);
    assert.match(
      await refusal(() => decodeImage(shorter)),
      /truncated or damaged \((its|not all of its) pixels/,
      name,
    );
  }
});

test("a refusal names the transfer syntax, and quotes no other tag", async () => {
  const rare = edited("jpeg-rgb.dcm", "1.2.840.10008.1.2.4.50", "1.2.840.10008.1.2.4.92");
  assert.match(
    await refusal(() => decodeImage(rare)),
    "the transfer syntax 1.2.840.10008.1.2.4.92 (JPEG 2000 Part 2)",
  );
  const colours = edited("window.dcm", "MONOCHROME2", "Secret^Name");
  const syntax = edited("window.dcm", "1.2.840.10008.1.2\0", "Secret^Name".padEnd(18));
  for (const bytes of [colours, syntax]) assert.not.match(await refusal(() => decodeImage(bytes)), "Secret");
});

test("too many pixels, frames or bytes are refused from the header", async () => {
  const side = (element) => `\x28\0${element}\0US\x02\0`;
  const huge = edited(
    "ybr.dcm",
    `${side("\x10")}\x20\0${side("\x11")}\x20\0`,
    `${side("\x10")}\xff\xff${side("\x11")}\xff\xff`,
  );
  const long = edited("rle-slices.dcm", "IS\x02\x002 ", "IS\x06\x00999999");
  const root = folderWith({ "a/1": huge, "a/2": long, "a/3.dcm": fixture("ybr.dcm") });
  truncateSync(join(root, "a/3.dcm"), 2 ** 30 + 1);
  assertMessages((await inspectData([root], options)).problems, [
    /65535×65535/,
    /999,999 frames, over the limit of 10,000/,
    /limit of 1 GiB/,
  ]);
});

test("in a folder it needs no extension, a film gives frames at a rate, and slices are all taken", async () => {
  const root = folderWith({
    "a/IM0001": fixture("jpeg-film.dcm"),
    "a/1.2.840.7": fixture("rle-slices.dcm"),
    "b/IM0002": fixture("palette.dcm"),
    "b/README": "text",
    DICOMDIR: fixture("ybr.dcm"),
  });
  const { dataset, problems } = await inspectData([root], options);
  assert.equal([problems, dataset.samples.map(({ image }) => image.frame)], [[], [1, 2, 1, 3, 5, undefined]]);
  assert.is(new Set(dataset.samples.map(({ group }) => group)).size, 3);
  assert.not.match(JSON.stringify(dataset), "Secret");
  assert.is((await inspectData([root], { ...options, frameRate: 2 })).found, 8);
});

test("in a folder it needs no mark either", async () => {
  const root = folderWith({ "a/IM1": dicom({ values: [0, 9], opening: "bare" }), "a/notes": "text" });
  assert.is((await inspectData([root], options)).dataset.samples.length, 1);
});

test.run();
