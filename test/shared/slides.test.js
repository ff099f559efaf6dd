import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { tilesOf } from "#dist/data/slides/tiles.js";
import { installOpenSlide } from "#dist/node/drivers/openslide.js";
import { openWithOpenSlide } from "#dist/node/images/slides/openslide.js";
import { nodePlatform } from "#dist/node/platform.js";
import { assertSamePicture } from "../data/support.js";
import { answersFor, viewing } from "../slides/support.js";

const path = fileURLToPath(new URL("../../../shared/data/slides/cmu-1-small-region.svs", import.meta.url));

test("the tiles of a real slide are OpenSlide's", async () => {
  await installOpenSlide(console.error);
  const oracle = await openWithOpenSlide(path);
  const { tiles } = await tilesOf(nodePlatform, { path }, viewing(224));
  // Tissue reaches into a little over half of the 140 places.
  assert.ok(tiles.length > 70 && tiles.length < 90, `${tiles.length} tiles`);
  for (const [at, { pictures, slide }] of (await answersFor(tiles)).entries()) {
    assertSamePicture(pictures[0], await oracle.read(oracle.levels[0], tiles[at].box));
    assert.is(slide.microns, oracle.facts.microns);
  }
  oracle.close();
});

test.run();
