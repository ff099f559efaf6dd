import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { resample } from "#dist/data/images/resample.js";
import { viewOf } from "#dist/data/images/views.js";
import { assertSamePicture, preprocessing, pattern, pictureOf } from "./support.js";

const cases = (name) => JSON.parse(readFileSync(new URL(`../fixtures/pillow/${name}.json`, import.meta.url)));
const patterns = new Map();

function patternOf(size) {
  if (!patterns.has(String(size))) patterns.set(String(size), pattern(...size));
  return patterns.get(String(size));
}

function digestOf({ pixels }) {
  const rgb = pixels.filter((_, at) => at % 4 < 3);
  return createHash("sha256").update(rgb).digest("hex").slice(0, 16);
}

test("resizing gives Pillow's bytes, from 1920×1080 down to one pixel", () => {
  const differing = cases("resizes").filter(({ from, to: [width, height], interpolation, digest }) => {
    return digestOf(resample(patternOf(from), { width, height }, interpolation)) !== digest;
  });
  assert.equal(differing, []);
});

test("the evaluation view gives the bytes of timm's transform", () => {
  const differing = cases("evaluation-views").filter(({ from, preprocessing, digest }) => {
    return digestOf(viewOf(patternOf(from), "evaluation", preprocessing)) !== digest;
  });
  assert.equal(differing, []);
});

test("the evaluation view of a thread of pixels is made without enlarging all of it", () => {
  const colour = () => [10, 200, 30];
  const view = viewOf(pictureOf(100_000, 1, colour), "evaluation", { ...preprocessing, imageSize: 224 });
  assertSamePicture(view, pictureOf(224, 224, colour));
});

test("the training view keeps proportions, within two inputs by eight", () => {
  const sizeOf = (...size) => {
    const { width, height } = viewOf(pattern(...size), "training", preprocessing);
    return [width, height];
  };
  assert.equal(sizeOf(64, 48), [21, 16]);
  assert.equal(sizeOf(48, 96), [16, 32]);
  assert.equal(sizeOf(640, 40), [64, 4]);
  assert.equal(sizeOf(2, 1000), [1, 64]);
});

test("the training view is never enlarged", () => {
  assertSamePicture(viewOf(pattern(5, 12), "training", preprocessing), pattern(5, 12));
});

test.run();
