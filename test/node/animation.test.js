import { join } from "node:path";
import sharp from "sharp";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { decodeFile } from "#dist/node/images/decode.js";
import { folderWith, numbered, refusal } from "../data/support.js";

const pictures = [1, 2, 3, 4, 5].map((frame) => numbered(50 * frame));
const animation = (format) =>
  sharp(pictures, { join: { animated: true } })
    .toFormat(format, { delay: [600, 300, 300, 2500, 500], lossless: true })
    .toBuffer();

/** Each frame's number, its time, and the number that it shows. */
async function framesOf(bytes, settings) {
  const frames = [];
  for await (const { frame, time, picture } of decodeFile({
    path: join(folderWith({ a: bytes }), "a"),
    ...settings,
  }))
    frames.push([frame, time, Math.round(picture.pixels[0] / 50)]);
  return frames;
}

test("an animated GIF or WebP gives the frame on screen at each second, or those that are named", async () => {
  for (const format of ["gif", "webp"]) {
    const bytes = await animation(format);
    assert.equal(await framesOf(bytes), [
      [1, 0, 1],
      [3, 0.9, 3],
      [4, 1.2, 4],
      [5, 3.7, 5],
    ]);
    assert.equal(await framesOf(bytes, { frames: [9, 4, 2] }), [
      [2, 0.6, 2],
      [4, 1.2, 4],
    ]);
    assert.match(
      await refusal(() => framesOf(bytes.subarray(0, bytes.length * 0.8))),
      "truncated or damaged",
    );
  }
});

test.run();
