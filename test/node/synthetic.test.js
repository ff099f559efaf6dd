import { test } from "uvu";
import * as assert from "uvu/assert";
import { syntheticPair } from "#dist/data/synthetic.js";
import { openDataset } from "../support/jobs.js";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { assertSamePicture, colourAt, folderWith, preprocessing } from "../data/support.js";

test("written pairs read back as generated, under names that say synthetic", async () => {
  const manifest = await writeSyntheticData(folderWith({}), { count: 6, seed: 3, size: 16 });
  const { samples, classes, warnings, picture } = await openDataset([manifest], {
    preprocessing,
    views: ["training"],
  });
  assert.equal([samples.length, classes, warnings], [6, ["synthetic-lobed", "synthetic-smooth"], []]);
  assert.match(manifest, /synthetic\.csv$/);
  for (const [index, sample] of samples.entries()) {
    const pair = syntheticPair(index, 3, 16);
    assert.is(sample.label, pair.label);
    for (const modality of ["image", "paired"])
      assertSamePicture(await picture(sample, modality, "training"), pair[modality]);
  }
});

test("another seed gives another lesion", () => {
  assert.not.equal(syntheticPair(0, 1, 16).image.pixels, syntheticPair(0, 2, 16).image.pixels);
});

test("the classes differ in both views, and more in the enhanced one", () => {
  const pairs = Array.from({ length: 40 }, (_, index) => syntheticPair(index, 0, 16));
  const greenGap = (modality) =>
    pairs.reduce((sum, pair, index) => sum + (-1) ** index * colourAt(pair[modality], 8, 8)[1], 0) / 20;
  assert.ok(greenGap("image") > 50);
  assert.ok(greenGap("paired") > greenGap("image"));
});

test.run();
