import fc from "fast-check";
import * as assert from "uvu/assert";
import { matchingCrop, randomCrop, wholePicture } from "#dist/data/augment/crops.js";
import { ImageFeed } from "#dist/data/augment/image-feed.js";
import { resample } from "#dist/data/images/resample.js";
import { Random } from "#dist/random.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose } from "../support/expect.js";

const test = deviceSuite("crops");
const [mean, std, SIZE] = [[0.4, 0.5, 0.6], [0.2, 0.25, 0.3], 13];

/** Mid-range noise, so that bicubic overshoot is not clipped between Pillow's two passes. */
function noise(width, height) {
  const random = new Random("noise", width);
  return { width, height, pixels: new Uint8Array(4 * width * height).map(() => 64 + random.below(128)) };
}

/** By the resampler that is tested against Pillow. */
function expectedLevels({ picture, box, flip }, interpolation) {
  const cut = resample(picture, picture, interpolation, box);
  const { pixels } = resample(cut, { width: SIZE, height: SIZE }, interpolation);
  return Array.from({ length: 3 * SIZE * SIZE }, (_, at) => {
    const [y, x] = [Math.floor(at / 3 / SIZE), Math.floor(at / 3) % SIZE];
    return pixels[4 * (y * SIZE + (flip ? SIZE - 1 - x : x)) + (at % 3)];
  });
}

for (const interpolation of ["bilinear", "bicubic"]) {
  test(`the kernel crops, flips and normalises as Pillow's ${interpolation} filter would`, async ({
    device,
  }) => {
    const crops = [
      wholePicture(noise(SIZE, SIZE)),
      wholePicture(noise(1, 1)),
      { picture: noise(61, 47), box: { x: 3, y: 5, width: 53, height: 29 }, flip: true },
      { picture: noise(20, 31), box: { x: 15, y: 24, width: 5, height: 7 }, flip: false },
    ];
    const program = device.compile(() => {
      const feed = new ImageFeed(device, crops.length, {
        imageSize: SIZE,
        interpolation,
        mean,
        std,
        largestPicture: 61 * 47,
      });
      return { feed, images: feed.images.keep() };
    });
    program.outputs.feed.write(crops);
    program.run();
    const levels = (await program.outputs.images.read()).map(
      (value, at) => 255 * (value * std[at % 3] + mean[at % 3]),
    );
    const expected = crops.flatMap((crop) => expectedLevels(crop, interpolation));
    // Pillow rounds to whole levels after each pass, and the kernel never does.
    expectClose(levels, expected, 1.1);
    expectClose(levels.subarray(0, 6 * SIZE * SIZE), expected.slice(0, 6 * SIZE * SIZE), 1e-3);
  });
}

test("random crops, and their matches in a picture of another size, lie inside", () => {
  const size = fc.record({
    width: fc.integer({ min: 1, max: 300 }),
    height: fc.integer({ min: 1, max: 300 }),
  });
  const inside = ({ picture, box: { x, y, width, height } }) =>
    x >= 0 &&
    y >= 0 &&
    width >= 1 &&
    height >= 1 &&
    x + width <= picture.width &&
    y + height <= picture.height;
  const property = fc.property(size, size, fc.nat(), (first, second, seed) => {
    const crop = randomCrop(
      first,
      { area: [0.08, 1], ratio: [3 / 4, 4 / 3], flip: true },
      new Random("crop", seed),
    );
    return inside(crop) && inside(matchingCrop(crop, second));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("crops keep to their ranges, flip half the time, and match in relative terms", () => {
  const random = new Random("crop");
  const ranges = { area: [0.2, 0.5], ratio: [1, 1.5], flip: true };
  const crops = Array.from({ length: 1000 }, () => randomCrop({ width: 1000, height: 1000 }, ranges, random));
  const span = (measure) =>
    [Math.min, Math.max].map((extreme) => extreme(...crops.map(({ box }) => measure(box))));
  expectClose(
    span(({ width, height }) => (width * height) / 1e6),
    ranges.area,
    0.01,
  );
  expectClose(
    span(({ width, height }) => width / height),
    ranges.ratio,
    0.01,
  );
  expectClose([crops.filter(({ flip }) => flip).length], [500], 60);
  const { box, flip } = matchingCrop(crops[0], { width: 2000, height: 1000 });
  assert.equal(
    { ...box, x: box.x / 2, width: box.width / 2, flip },
    { ...crops[0].box, flip: crops[0].flip },
  );
});

test.run();
