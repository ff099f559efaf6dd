import { join } from "node:path";
import * as assert from "uvu/assert";
import { wholePicture } from "#dist/data/augment/crops.js";
import { ImageFeed } from "#dist/data/augment/image-feed.js";
import { FIXTURES, readJson } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose } from "../support/expect.js";
import { pictureOf } from "./support.js";

const test = deviceSuite("jitter and standardising, at WebGPU's default limits", { baseline: true });

/** From test/reference/torchvision_jitter.py. */
const { size, levels, cases } = readJson(join(FIXTURES, "torchvision", "jitter.json"));
const pictureFrom = (values) =>
  pictureOf(size, size, (x, y) => values.slice(3 * (y * size + x), 3 * (y * size + x + 1)));
const plain = wholePicture(pictureFrom(levels));
const having = (key) => cases.filter((each) => key in each);
const NO_JITTER = { hueDegrees: 0, saturation: 1, blur: 0, detail: 1, gamma: 1 };
/** In levels of 255. */
const TOLERANCE = 0.03;

/** Each crop's levels. */
async function render(device, crops, options) {
  const settings = { imageSize: size, largestPicture: size ** 2, interpolation: "bilinear" };
  const program = device.compile(() => {
    const inLevels = { mean: [0, 0, 0], std: Array(3).fill(1 / 255) };
    const feed = new ImageFeed(device, crops.length, { ...settings, ...inLevels, ...options });
    return { feed, images: feed.images.keep() };
  });
  program.outputs.feed.write(crops);
  program.run();
  const values = await program.outputs.images.read().finally(() => program.dispose());
  return crops.map((_, index) => values.subarray(index * levels.length, (index + 1) * levels.length));
}

test("each image of a batch gets its own jitter or orientation, as in torchvision", async ({ device }) => {
  const all = [...having("jitter"), ...having("orientation"), { expected: levels }];
  const crops = all.map(({ jitter, orientation }) => ({
    ...plain,
    ...orientation,
    jitter: jitter && { ...NO_JITTER, ...jitter },
  }));
  const results = await render(device, crops, { jitter: true });
  for (const [at, { expected, ...name }] of all.entries())
    expectClose(results[at], expected, TOLERANCE, JSON.stringify(name));
});

test("each image is standardised by its own moments, and a blank one stays blank", async ({ device }) => {
  const blank = wholePicture(pictureOf(size, size, () => [0, 77, 255]));
  for (const { standardise, expected } of having("standardise")) {
    const results = await render(device, [blank, plain], { standardise });
    expectClose(results[0], Array(levels.length).fill(255 * standardise.mean), TOLERANCE, "blank");
    expectClose(results[1], expected, TOLERANCE);
  }
});

test("standardising comes last, whatever an image went through", async ({ device }) => {
  const [{ standardise, expected }] = having("standardise");
  const changed = { ...plain, jitter: { ...NO_JITTER, hueDegrees: 90, gamma: 1.6 } };
  const [jittered] = await render(device, [changed], { jitter: true });
  const [apart] = await render(device, [wholePicture(pictureFrom(jittered.map(Math.round)))], {
    standardise,
  });
  const together = await render(device, [changed, plain], { augmentations: true, jitter: true, standardise });
  assert.ok(apart.some((level, at) => Math.abs(level - expected[at]) > 10));
  expectClose(together[0], apart, TOLERANCE);
  expectClose(together[1], expected, TOLERANCE);
});

test.run();
