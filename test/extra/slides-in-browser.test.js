// The page's platform, in Chromium and under the page's security policy, cuts the command line's tiles.
import { join } from "node:path";
import * as assert from "uvu/assert";
import { bundle } from "../../scripts/build-pages.js";
import { assertSamePicture, folderWith } from "../data/support.js";
import { answersFor, jpeg2000Slide, svs, viewing } from "../slides/support.js";
import { browserSuite } from "./browser/chromium.js";

const test = browserSuite("slides in a browser");

test("JPEG, JPEG 2000 and Deflate slides give the same tiles, and a damaged one the same refusal", async ({
  visit,
  url,
}) => {
  const page = await visit(url);
  await page.addScriptTag({ content: (await bundle("worker/platform.ts", { globalName: "own" })).code });
  const marks = [{ x: 20, y: 9, width: 70, height: 50, colour: (x, y) => [250 - x, 2 * y, 150] }];
  const jpeg = await svs({ width: 150, height: 100, marks, jpeg: true });
  for (const [name, bytes] of Object.entries({
    JPEG: jpeg,
    Deflate: await svs({ width: 150, height: 100, marks }),
    "JPEG 2000": jpeg2000Slide("ycbcr-422.j2k", 33003),
    damaged: jpeg.subarray(0, 500),
  })) {
    const folder = folderWith({ "a.svs": bytes });
    const expected = await answersFor([{ path: join(folder, "a.svs") }], 32);
    const answers = await page.evaluate(
      async ([file, preprocessing]) => {
        const platform = globalThis.own.browserPlatform({
          picked: [{ path: "a.svs", blob: new Blob([file]) }],
        });
        const request = { path: "a.svs", cuts: [{}], views: { names: ["evaluation"], preprocessing } };
        return (await Array.fromAsync(platform.prepareAll([request]))).map(([, answer]) => answer);
      },
      [new Uint8Array(bytes), viewing(32)],
    );
    const outline = ({ tile, digest, problem }) => [tile, digest, problem?.slice(problem.indexOf("a.svs"))];
    assert.equal(answers.map(outline), expected.map(outline), name);
    assert.is(answers.length >= 4, name !== "damaged");
    for (const [at, { pictures }] of answers.entries())
      if (pictures) assertSamePicture(pictures[0], expected[at].pictures[0], { levels: 2, name });
  }
});

test.run();
