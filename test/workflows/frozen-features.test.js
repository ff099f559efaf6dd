import { readdirSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ImageFeed } from "#dist/data/augment/image-feed.js";
import { openDevice, study, train } from "#dist/node/index.js";
import { manifest, recipeOf, rows } from "../cli/tiny.js";
import { FIXTURES, newFolder } from "../support/command.js";
import { errorOf } from "../support/expect.js";
import { resultsOf } from "../support/runs.js";

const device = await openDevice();
test.after(() => device.destroy());

const start = newFolder();
await train({ data: manifest, recipe: recipeOf({ epochs: 1, alignment: "none" })[1], out: start, device });
const FROZEN = { freeze: "backbone", augment: "none", alignment: "none", validation: 0.2, init: start };
const common = { data: manifest, recipe: recipeOf(FROZEN)[1], device };

/** How many pictures go through a backbone while `work` runs. */
async function picturesSeenBy(work) {
  const { write } = ImageFeed.prototype;
  let seen = 0;
  ImageFeed.prototype.write = function (crops) {
    seen += crops.length;
    write.call(this, crops);
  };
  await work().finally(() => (ImageFeed.prototype.write = write));
  return seen;
}

test("a study's folds, seeds, variants and report show each picture to the backbone once", async () => {
  const compare = [common.recipe, recipeOf({ ...FROZEN, lr: 0.01 })[1]];
  const options = { data: manifest, device, compare, folds: 3, seeds: 2, images: false, out: newFolder() };
  assert.is(await picturesSeenBy(() => study(options)), rows.length);
  assert.ok(readdirSync(join(options.out, "features")).length > 0);
});

test("so does a study that starts from a model of Transformers'", async () => {
  const init = join(FIXTURES, "models", "transformers-dinov2");
  const options = { ...common, init, folds: 2, images: false, out: newFolder() };
  assert.is(await picturesSeenBy(() => study(options)), rows.length);
});

test("the folds share their augmented copies too", async () => {
  const options = { ...common, augment: "copies", validation: 0, folds: 3, images: false, out: newFolder() };
  assert.is(await picturesSeenBy(() => study(options)), 7 * rows.length);
});

test("other weights or another preprocessing get features of their own", async () => {
  const compare = [{}, { init: "none" }, { clahe: 2 }].map(
    (changes) => recipeOf({ ...FROZEN, ...changes })[1],
  );
  const options = { data: manifest, device, compare, folds: 2, images: false, out: newFolder() };
  assert.is(await picturesSeenBy(() => study(options)), 3 * rows.length);
});

test("a resumed run reads its features, computes those that are damaged or gone, and ends the same", async () => {
  const alone = newFolder();
  await train({ ...common, out: alone });
  const harms = [() => {}, (file) => truncateSync(file, 100), rmSync];
  for (const [index, harm] of harms.entries()) {
    const [out, stop] = [newFolder(), new AbortController()];
    const onEvent = ({ kind }) => kind === "epoch" && stop.abort();
    await errorOf(train({ ...common, out, onEvent, signal: stop.signal }));
    for (const name of readdirSync(join(out, "features"))) harm(join(out, "features", name));
    assert.is(await picturesSeenBy(() => train({ ...common, out })), index === 0 ? 0 : rows.length);
    assert.equal(resultsOf(out), resultsOf(alone));
  }
});

test.run();
