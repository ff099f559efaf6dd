import { readdirSync, readFileSync } from "node:fs";
import * as assert from "uvu/assert";
import { decodeImage } from "#dist/node/images/decode.js";
import { assertSamePicture } from "../data/support.js";
import { browserSuite, decoderIn } from "../extra/browser/chromium.js";

const test = browserSuite("the format suites in a browser");

test("PngSuite, BMP Suite and the files that were once misread give the page what they give the command line", async (context) => {
  const decode = await decoderIn(context);
  const files = ["formats/pngsuite", "formats/bmpsuite", "faults"].flatMap((suite) => {
    const folder = new URL(`../../../shared/data/${suite}/`, import.meta.url);
    const names = readdirSync(folder).filter((name) => /\.(png|bmp|jpg|tif)$/.test(name));
    return names.map((name) => [name, readFileSync(new URL(name, folder))]);
  });
  assert.is(files.length, 161 + 27 + 6);
  for (const [name, bytes] of files) {
    const expected = await decodeImage(bytes).catch(({ message }) => ({ problem: message }));
    const actual = await decode(bytes);
    assert.is(actual.problem, expected.problem, name);
    if (!expected.problem) assertSamePicture(actual, expected, { name });
  }
});

test.run();
