// A slide streams, so ten times the area takes little more memory. `predict` runs whole, in a process of its own.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { manifest, TINY } from "../cli/tiny.js";
import { folderWith, pattern } from "../data/support.js";
import { aperio, jpegOf, PINK, pyramid, tiff } from "../slides/support.js";
import { MAIN, newFolder, succeed } from "../support/command.js";

const REPORT_PEAK =
  "data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS))";
const textured = await jpegOf(pattern(256, 256));

/** A synthetic slide at 0.5 µm a pixel, with tissue in a strip that takes about a fiftieth of it. */
async function slideOf(side, tissue) {
  const marks = [{ x: 0, y: 0, ...tissue, colour: PINK }];
  const pages = await pyramid({
    width: side,
    height: side,
    tile: 256,
    downsamples: [1, 4, 16],
    jpeg: true,
    marks,
    tags: aperio(0.5),
  });
  // Each stored tile of tissue has bytes of its own, and so has to be decoded.
  const [pink] = pages[0].tiles;
  pages[0].tiles = pages[0].tiles.map((bytes) => (bytes === pink ? Buffer.from(textured) : bytes));
  return join(folderWith({ "a.svs": tiff(pages) }), "a.svs");
}

test("a slide of 50,000 × 50,000 pixels takes at most 1.3 times the memory of one with a tenth of the area", async () => {
  const model = newFolder();
  succeed("train", manifest, TINY, "--out", model);
  const [small, large] = [
    await slideOf(15_811, { width: 4096, height: 1280 }),
    await slideOf(50_000, { width: 12_288, height: 4096 }),
  ].map((slide) => {
    const out = join(newFolder(), "rows.csv");
    // The model's pictures have 24 pixels, so these tiles have 224 of the slide's.
    const args = ["--import", REPORT_PEAK, MAIN, "predict", model, slide, "--microns", "4.67", "--out", out];
    const megabytes = Number(execFileSync(process.execPath, args, { stdio: "pipe" })) / 1024;
    return { megabytes, tiles: readFileSync(out, "utf8").trim().split("\n").length - 1 };
  });
  console.table({ small, large });
  assert.ok(small.tiles > 100 && large.tiles > 9 * small.tiles);
  assert.ok(large.megabytes <= 1.3 * small.megabytes);
});

test.run();
