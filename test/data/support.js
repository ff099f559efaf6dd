import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { PNG } from "pngjs";
import * as assert from "uvu/assert";
import { rowOf } from "#dist/data/sample-table.js";

/** Leaves an 8×8 image as it is. */
export const preprocessing = { imageSize: 8, interpolation: "bilinear", cropFraction: 1, cropMode: "center" };
export const options = { preprocessing, views: ["training", "evaluation"] };

const scratch = mkdtempSync(join(tmpdir(), "data-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** A new folder that holds `{path: contents}`. */
export function folderWith(files) {
  const root = mkdtempSync(join(scratch, "case-"));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), contents);
  }
  return root;
}

/** Changes with the images' bytes, boxes, labels, groups or order, and not with where they are kept. */
export function contentOf({ samples }) {
  return JSON.stringify(samples.map((sample) => ({ ...rowOf(sample), name: undefined })));
}

export function pictureOf(width, height, colourAt) {
  const pixels = new Uint8Array(width * height * 4).fill(255);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) pixels.set(colourAt(x, y), (y * width + x) * 4);
  }
  return { width, height, pixels };
}

/** Sharp detail everywhere, so that any difference in resampling shows. */
export function pattern(width, height) {
  return pictureOf(width, height, (x, y) =>
    [0, 85, 170].map((shift) => (x * x * 7 + y * 31 + x * y * 13 + shift) % 256),
  );
}

export function png({ width, height, pixels }) {
  return PNG.sync.write({ width, height, data: Buffer.from(pixels) });
}

export function readPng(bytes) {
  const { width, height, data } = PNG.sync.read(bytes);
  return { width, height, pixels: data };
}

/** A PNG of one colour, from which `numberOf` reads the number back. */
export function numbered(number) {
  return png(pictureOf(8, 8, () => [number % 256, number >> 8, 0]));
}

export function numberOf({ pixels }) {
  return pixels[0] + 256 * pixels[1];
}

/** `{path: contents}` for images numbered in the order given. */
export function numberedFiles(names) {
  return Object.fromEntries(names.map((name, index) => [name, numbered(index)]));
}

export function colourAt({ width, pixels }, x, y) {
  return [...pixels.subarray((y * width + x) * 4, (y * width + x) * 4 + 3)];
}

export function assertSamePicture(actual, expected, { levels = 0, name = "picture" } = {}) {
  assert.equal([actual.width, actual.height], [expected.width, expected.height], name);
  assert.is(actual.pixels.length, expected.pixels.length, name);
  const worst = actual.pixels.reduce(
    (most, level, at) => Math.max(most, Math.abs(level - expected.pixels[at])),
    0,
  );
  assert.ok(worst <= levels, `${name} is off by ${worst} levels`);
}

/** One message for each pattern, in order. */
export function assertMessages(messages, patterns) {
  assert.is(messages.length, patterns.length, `Got:\n${messages.join("\n")}`);
  patterns.forEach((expected, at) =>
    assert.match(messages[at], expected, `${messages[at]}\ndoes not match ${expected}`),
  );
}

/** The message of the InputError that an action must end in. */
export async function refusal(action) {
  try {
    await action();
  } catch (error) {
    assert.is(error.name, "InputError", error.stack);
    return error.message;
  }
  assert.unreachable("It was accepted.");
}
