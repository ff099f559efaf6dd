import { test } from "uvu";
import * as assert from "uvu/assert";
import { crop } from "#dist/data/images/resample.js";
import { contactSheet } from "#dist/data/images/contact-sheet.js";
import { assertSamePicture, colourAt, pattern } from "../data/support.js";

test("pictures sit unchanged in a grid on white, whatever their sizes", () => {
  const sheet = contactSheet([[pattern(10, 6), pattern(4, 8)], [pattern(7, 7)]]);
  assert.equal([sheet.width, sheet.height], [32, 28]);
  for (const [x, y, width, height] of [
    [4, 4, 10, 6],
    [18, 4, 4, 8],
    [4, 16, 7, 7],
  ]) {
    assertSamePicture(crop(sheet, { x, y, width, height }), pattern(width, height));
  }
  assert.equal(colourAt(sheet, 20, 20), [255, 255, 255]);
});

test.run();
