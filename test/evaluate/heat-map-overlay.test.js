import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { crop } from "#dist/data/images/resample.js";
import { evaluationView } from "#dist/data/images/views.js";
import { drawHeatMap, regionSeen } from "#dist/evaluate/heat-map-overlay.js";
import { expectClose } from "../support/expect.js";

function pictureOf(width, height, colourAt) {
  const pixels = new Uint8Array(width * height * 4);
  for (let at = 0; at < width * height; at++)
    pixels.set([...colourAt(at % width, Math.floor(at / width)), 255], 4 * at);
  return { width, height, pixels };
}
const pixelOf = ({ width, pixels }, x, y) => [...pixels.slice(4 * (y * width + x), 4 * (y * width + x) + 3)];

test("the region seen is where the evaluation view's pixels come from", () => {
  // Each pixel's colour is its place, so a view says where it was taken.
  const places = pictureOf(256, 256, (x, y) => [x, y, 0]);
  const [corner, side] = [fc.nat(50), fc.integer({ min: 60, max: 200 })];
  const boxes = fc.record({ x: corner, y: corner, width: side, height: side });
  const preprocessings = fc.record({
    imageSize: fc.integer({ min: 8, max: 16 }),
    interpolation: fc.constant("bilinear"),
    cropFraction: fc.constantFrom(0.7, 0.875, 1),
    cropMode: fc.constantFrom("center", "squash"),
    cropRounding: fc.constantFrom(undefined, "down"),
  });
  const agrees = (box, preprocessing) => {
    const view = evaluationView(crop(places, box), preprocessing);
    const seen = regionSeen(box, preprocessing);
    for (const at of [1, preprocessing.imageSize - 2]) {
      const share = (at + 0.5) / preprocessing.imageSize;
      const expected = [seen.x + share * seen.width - 0.5, seen.y + share * seen.height - 0.5, 0];
      expectClose(pixelOf(view, at, at), expected, 0.6);
    }
  };
  fc.assert(fc.property(boxes, preprocessings, agrees), { seed: 0 });
});

test("a hot cell is drawn at its place in a box, and what the network never saw is grey", () => {
  const picture = pictureOf(200, 100, () => [120, 60, 0]);
  const before = picture.pixels.slice();
  const preprocessing = { imageSize: 10, cropFraction: 1, cropMode: "center", interpolation: "bilinear" };
  // Of the box, the view is x 70 to 120 and y 30 to 80. Three cells of 15 px cover nine tenths of that.
  const map = { method: "attention", values: Float32Array.of(0, 0, 0, 0, 0, 0, 0, 5, 0), extent: 0.9 };
  const drawn = drawHeatMap(picture, map, preprocessing, { x: 20, y: 30, width: 150, height: 50 });

  assert.equal(pixelOf(drawn, 92, 67), [194, 164, 33]);
  for (const [x, y] of [
    [70, 30],
    [114, 74],
    [92, 52],
  ])
    expectClose(pixelOf(drawn, x, y), [59.5, 32.5, 49.5], 0.5, `cold at ${x}, ${y}`);
  for (const [x, y] of [
    [69, 50],
    [115, 50],
    [92, 29],
    [92, 75],
  ])
    assert.equal(pixelOf(drawn, x, y), [27, 27, 27]);
  assert.equal(picture.pixels, before);
});

test.run();
