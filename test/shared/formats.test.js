import { readdirSync, readFileSync } from "node:fs";
import { PNG } from "pngjs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { decodeImage } from "#dist/node/images/decode.js";
import { assertSamePicture, readPng, refusal } from "../data/support.js";

const formats = new URL("../../../shared/data/formats/", import.meta.url);
const read = (path) => readFileSync(new URL(path, formats));

/** pngjs's reading without alpha. It blanks a colour that is marked transparent, so the mark is cut out first. */
function opaque(bytes) {
  const mark = bytes.indexOf("tRNS") - 4;
  const unmarked =
    mark < 0
      ? bytes
      : Buffer.concat([bytes.subarray(0, mark), bytes.subarray(mark + 12 + bytes.readUInt32BE(mark))]);
  const { width, height, data } = PNG.sync.read(unmarked);
  return { width, height, pixels: data.map((level, at) => (at % 4 === 3 ? 255 : level)) };
}

test("every PngSuite file has the pixels that a second decoder finds", async () => {
  const names = readdirSync(new URL("pngsuite", formats)).filter((name) => name.endsWith(".png"));
  assert.is(names.length, 161);
  for (const name of names) {
    const bytes = read(`pngsuite/${name}`);
    assertSamePicture(await decodeImage(bytes), opaque(bytes), { name });
  }
});

test("every good BMP Suite file is its reference picture, but for OS/2's, which is refused by name", async () => {
  const references = Object.entries(JSON.parse(read("bmpsuite/expected/map.json")));
  assert.is(references.length, 27);
  for (const [name, reference] of references) {
    const decode = () => decodeImage(read(`bmpsuite/${name}`));
    if (name === "pal8os2.bmp") assert.match(await refusal(decode), "OS/2");
    else assertSamePicture(await decode(), readPng(read(`bmpsuite/expected/${reference}`)), { name });
  }
});

test.run();
