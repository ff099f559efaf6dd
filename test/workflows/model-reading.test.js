// A model reads new images as its own were read, with no option repeated.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { evaluate, explain, openDevice, predict, readModel, train } from "#dist/node/index.js";
import { dataFolder, fileOf, manifest, manifestOf, rows, TINY } from "../cli/tiny.js";
import { readPng } from "../data/support.js";
import { newFolder } from "../support/command.js";
import { failureOf } from "../support/expect.js";

const device = await openDevice({ precision: "f32" });
test.after(() => device.destroy());

async function trained(data, options) {
  const out = newFolder();
  await train({ data, out, recipe: TINY[1], alignment: "none", epochs: 1, device, ...options });
  return out;
}

const lossOf = async (model, data, options) => (await evaluate({ model, data, device, ...options })).loss;
const probabilitiesOf = async (model, images, options) =>
  (await predict({ model, images, device, ...options })).map(({ probabilities }) => probabilities);
const ordinary = manifestOf(
  rows.map(([image, , label, group]) => [image, label, group]),
  "image,label,group",
);

test("a model of the paired images reads those, and refuses data that has none", async () => {
  const model = await trained(manifest, { modality: "paired" });
  const loss = await lossOf(model, manifest);
  assert.is(loss, await lossOf(model, manifest, { modality: "paired" }));
  assert.is.not(loss, await lossOf(model, manifest, { modality: "image" }));
  const files = rows.map(([, paired]) => join(dataFolder, paired));
  assert.equal(await probabilitiesOf(model, manifest), await probabilitiesOf(model, files));
  for (const job of [lossOf, probabilitiesOf])
    assert.match(await failureOf(() => job(model, ordinary)), /no column named "paired".*‹modality: image›/);
});

test("a model keeps its bit depth, and its renaming of the labels", async () => {
  const lines = rows.map(([image, , label, group]) => {
    const { width, height, pixels } = readPng(readFileSync(join(dataFolder, image)));
    // These fill only 11 bits, so a depth found from the files would not be the one that was given.
    const data = Buffer.from(
      Uint16Array.from(pixels, (level, at) => (at % 4 === 3 ? 65535 : 7 * level)).buffer,
    );
    return [fileOf("png", PNG.sync.write({ width, height, data }, { bitDepth: 16 })), label, group];
  });
  const data = manifestOf(lines, "image,label,group");
  const given = { bitDepth: 13, mapLabel: { "synthetic-lobed": "lobed" } };
  const model = await trained(data, given);
  assert.is(await lossOf(model, data), await lossOf(model, data, given));
  assert.is.not(await lossOf(model, data), await lossOf(model, data, { bitDepth: 16 }));
  assert.equal(await probabilitiesOf(model, data), await probabilitiesOf(model, data, { bitDepth: 13 }));
});

test("a model of crops refuses whole frames, unless they are said to be cropped", async () => {
  const lines = rows.map(([image, , label, group]) => [image, label, group, "2 2 20 20"]);
  const [boxed, oneBare] = [lines, lines.with(3, lines[3].with(3, ""))].map((each) =>
    manifestOf(each, "image,label,group,box"),
  );
  const model = await trained(boxed);
  assert.is((await readModel(model)).reading.boxes, "all");
  const maps = (_, images) => explain({ model, images, out: newFolder(), device });
  for (const job of [lossOf, probabilitiesOf, maps])
    assert.match(await failureOf(() => job(model, ordinary)), /have no box\..*"box".*‹masks›.*‹cropped›/);
  assert.match(await failureOf(() => lossOf(model, oneBare)), /have no box: .*row 5\./);
  assert.is.not(await lossOf(model, boxed), await lossOf(model, ordinary, { cropped: true }));
});

test.run();
