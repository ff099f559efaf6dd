import { readFileSync } from "node:fs";
import * as assert from "uvu/assert";
import { matchingCrop, wholePicture } from "#dist/data/augment/crops.js";
import { drawAugmentation, AUGMENTATION_KINDS } from "#dist/data/augment/augmentations.js";
import { ImageFeed } from "#dist/data/augment/image-feed.js";
import { Random } from "#dist/random.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose, failureOf } from "../support/expect.js";
import { pattern, readPng } from "./support.js";

const test = deviceSuite("augmentations, at WebGPU's default limits", { baseline: true });
const mixed = deviceSuite("augmentations in mixed precision", { core: "portable", precision: "mixed" });
const [mean, std] = [
  [0.4, 0.5, 0.6],
  [0.2, 0.25, 0.3],
];

const fixture = (name) => readFileSync(new URL(`../fixtures/opencv/${name}`, import.meta.url));
const levelsOf = ({ pixels }) => pixels.filter((_, at) => at % 4 < 3);

/** From test/reference/opencv_augmentations.py. */
const cases = Object.entries(JSON.parse(fixture("augmentations.json"))).map(([name, augmentation]) => {
  const { width, pixels } = readPng(fixture(`${name}.png`));
  const picture = { width, height: width, pixels: pixels.subarray(0, pixels.length / 2) };
  const expected = levelsOf({ pixels: pixels.subarray(pixels.length / 2) });
  return { name, size: width, crop: { ...wholePicture(picture), augmentation }, expected };
});
const named = (wanted) => cases.find(({ name }) => name === wanted);
const ofSize = (wanted) => cases.filter(({ size }) => size === wanted);

/** In levels. Fixtures are rounded to whole levels, and only some results are whole. */
function toleranceOf({ name, crop: { augmentation } }) {
  // OpenCV's way back from YCbCr rounds the colours, and tiles of 5 pixels make ties that floats break.
  if (["clahe-colour", "clahe-1", "clahe-3", "clahe-overhanging"].includes(name)) return 1.001;
  return augmentation.kind === "clahe" || augmentation.blend === 1 ? 0.001 : 0.505;
}

function compile(device, count, imageSize, options) {
  return device.compile(() => {
    const settings = { imageSize, interpolation: "bilinear", mean, std, largestPicture: 256 ** 2 };
    const feed = new ImageFeed(device, count, { ...settings, ...options });
    return { feed, images: feed.images.keep() };
  });
}

/** Each crop's levels. */
async function run(program, crops) {
  program.outputs.feed.write(crops);
  program.run();
  const values = await program.outputs.images.read();
  const levels = values.map((value, at) => 255 * (value * std[at % 3] + mean[at % 3]));
  const length = levels.length / crops.length;
  return crops.map((_, index) => levels.subarray(index * length, (index + 1) * length));
}

async function render(device, crops, size, options = { augmentations: true }) {
  const program = compile(device, crops.length, size, options);
  return run(program, crops).finally(() => program.dispose());
}

for (const size of new Set(cases.map(({ size }) => size))) {
  test(`a mixed batch agrees with OpenCV at ${size} px, on a plain grid and a folded one`, async ({
    device,
  }) => {
    const { gridLimit } = device;
    const batch = ofSize(size);
    device.memory.poison = true;
    for (const limit of [gridLimit, size > 64 ? 13 : 9]) {
      device.memory.freeScratch();
      device.gridLimit = limit;
      const crops = batch.map(({ crop }) => crop);
      const results = await render(device, crops, size).finally(() => (device.gridLimit = gridLimit));
      batch.forEach((each, at) => expectClose(results[at], each.expected, toleranceOf(each), each.name));
    }
  });
}

test("the hysteresis fixtures turn on one bright spot lighting thousands of faint pixels", () => {
  const edgePixels = (name) => named(name).expected.filter((level) => level === 255).length / 3;
  assert.is(edgePixels("canny-unlit"), 0);
  assert.ok(edgePixels("canny-lit") > 10_000);
});

test("one program serves any mix, and an image with no augmentation is as a plain feed gives it", async ({
  device,
}) => {
  const plain = { picture: pattern(61, 47), box: { x: 3, y: 5, width: 53, height: 29 }, flip: true };
  const crops = [
    plain,
    ...AUGMENTATION_KINDS.map((kind) => ({
      ...plain,
      augmentation: drawAugmentation(kind, new Random(kind)),
    })),
  ];
  const program = compile(device, crops.length, 37, { augmentations: true });
  const forwards = await run(program, crops);
  assert.equal((await run(program, crops.toReversed())).reverse(), forwards);
  assert.equal(forwards[0], (await render(device, [plain], 37, {}))[0]);
  assert.is(new Set(forwards.map(String)).size, crops.length);
  program.dispose();
});

test("CLAHE as preprocessing reaches every image, and comes before any augmentation", async ({ device }) => {
  const { size, crop, expected } = named("clahe-grey-128");
  const [plain, clahe] = [wholePicture(crop.picture), crop.augmentation.clipLimit];
  for (const levels of await render(device, [plain, plain], size, { clahe }))
    expectClose(levels, expected, 0.001);

  const pixels = crop.picture.pixels.map((_, at) => expected[3 * (at >> 2)]);
  const equalised = wholePicture({ ...crop.picture, pixels });
  const augmentations = [
    undefined,
    ...AUGMENTATION_KINDS.map((kind) => drawAugmentation(kind, new Random(kind))),
  ];
  const under = (base) => augmentations.map((augmentation) => ({ ...base, augmentation }));
  const together = await render(device, under(plain), size, { clahe, augmentations: true });
  const apart = await render(device, under(equalised), size);
  together.forEach((levels, at) => expectClose(levels, apart[at], 0.001, augmentations[at]?.kind));
});

test("a feed without augmentations is one kernel, and refuses a crop that has one", async ({ device }) => {
  const program = compile(device, 1, 37, {});
  assert.is(program.dispatches.length, 1);
  assert.match(await failureOf(() => run(program, [named("sobel").crop])), /without `augmentations`/);
  program.dispose();
});

test("a matching crop has the same augmentation", () => {
  const { crop } = named("affine-small");
  assert.is(matchingCrop(crop, pattern(5, 9)).augmentation, crop.augmentation);
});

test("draws fill their ranges", () => {
  const ranges = {
    affine: [[-20, 20], [0.8, 1.2], [-0.1, 0.1], [-0.1, 0.1], [0, 1], [0, 1]],
    clahe: [[2, 4]],
    sobel: [[0, 0.5]],
    canny: [[0, 0.5], [15, 30], [30, 60]],
    photometric: [[-10, 10], [0.8, 1.2], [0.8, 1.2]],
    contrast: [[0.7, 1.4]],
  }; // prettier-ignore
  assert.equal(Object.keys(ranges), AUGMENTATION_KINDS);
  for (const [kind, spans] of Object.entries(ranges)) {
    const random = new Random(kind);
    const draws = Array.from({ length: 1000 }, () =>
      Object.values(drawAugmentation(kind, random)).slice(1).flat(),
    );
    spans.forEach(([low, high], at) => {
      const extremes = [Math.min, Math.max].map((extreme) => extreme(...draws.map((draw) => draw[at])));
      expectClose(extremes, [low, high], (high - low) / 100, kind);
    });
  }
});

mixed("the images are f16, and differ from OpenCV's by its rounding alone", async ({ device }) => {
  const batch = ofSize(37);
  const program = compile(device, batch.length, 37, { augmentations: true });
  assert.is(program.outputs.images.dtype, "f16");
  const crops = batch.map(({ crop }) => crop);
  const results = await run(program, crops);
  // A step of f16 below 4 is 2⁻⁹, which is a tenth of a level at a std of 0.2.
  batch.forEach((each, at) => expectClose(results[at], each.expected, toleranceOf(each) + 0.1, each.name));
});

test.run();
mixed.run();
