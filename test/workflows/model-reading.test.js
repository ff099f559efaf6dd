// A model reads new images as its own were read, with no option repeated.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { encodeModel } from "#dist/models/io/model.js";
import { evaluate, explain, openDevice, predict, readModel, train } from "#dist/node/index.js";
import { dataFolder, fileOf, manifest, manifestOf, rows, TINY } from "../cli/tiny.js";
import { folderWith, readPng } from "../data/support.js";
import { newFolder } from "../support/command.js";
import { expectClose, failureOf } from "../support/expect.js";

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
  const scaledBy = (factor) =>
    manifestOf(
      rows.map(([image, , label, group]) => {
        const { width, height, pixels } = readPng(readFileSync(join(dataFolder, image)));
        const data = Buffer.from(
          Uint16Array.from(pixels, (level, at) => (at % 4 === 3 ? 65535 : factor * level)).buffer,
        );
        return [fileOf("png", PNG.sync.write({ width, height, data }, { bitDepth: 16 })), label, group];
      }),
      "image,label,group",
    );
  // These fill only 11 bits, so a depth found from the files would not be the one that was given.
  const data = scaledBy(7);
  const given = { bitDepth: 13, mapLabel: { "synthetic-lobed": "lobed" } };
  const model = await trained(data, given);
  assert.is(await lossOf(model, data), await lossOf(model, data, given));
  assert.is.not(await lossOf(model, data), await lossOf(model, data, { bitDepth: 16 }));
  assert.equal(await probabilitiesOf(model, data), await probabilitiesOf(model, data, { bitDepth: 13 }));
  assert.ok((await lossOf(await trained(data, { bitDepth: 16 }), data)) > 0);
  const deeper = await trained(scaledBy(257));
  assert.match(await failureOf(() => lossOf(deeper, data)), /only 11 bits.*‹bitDepth: 12›.*‹bitDepth: 16›/s);
});

test("a model reads the columns and the names that its own were read by, where they are there", async () => {
  const lines = rows.map(([image, paired, label], at) => [image, paired, rows[0][2], label, "2 2 20 20", at]);
  const data = manifestOf(lines, "image,dermoscopy,label,histology,box,n");
  const given = {
    column: { image: "dermoscopy", label: "histology", box: "none" },
    groupFrom: "(\\d+)\\D*$",
  };
  const model = await trained(data, given);
  const [bare, told] = [
    await evaluate({ model, data, device }),
    await evaluate({ model, data, device, ...given }),
  ];
  assert.equal(bare, told);
  assert.equal(await probabilitiesOf(model, data), await probabilitiesOf(model, data, given));
  assert.is.not(await lossOf(model, data, { column: { image: "image" } }), bare.loss);
  assert.is((await evaluate({ model, data: ordinary, device })).samples, rows.length);
});

test("class weights choose the answers, and are divided out of the probabilities", async () => {
  const [rare] = rows.map(([, , label]) => label);
  const data = manifestOf(rows.filter(([, , label], at) => label !== rare || at < 8));
  const model = await trained(data, { classWeights: "balanced" });
  const { decision, classes, ...stored } = await readModel(model);
  const weights = classes.map((name) => decision.classWeights[name]);
  assert.ok(decision.classWeights[rare] > 1.5 && Math.min(...weights) < 1);
  const plain = folderWith(Object.fromEntries(encodeModel({ ...stored, classes })));
  const [own, raw] = [
    await predict({ model, images: data, device }),
    await predict({ model: plain, images: data, device }),
  ];
  assert.equal(
    own.map(({ label }) => label),
    raw.map(({ label }) => label),
  );
  const odds = ({ probabilities }) => probabilities[classes[0]] / probabilities[classes[1]];
  expectClose(
    own.map(odds),
    raw.map((row) => (odds(row) * weights[1]) / weights[0]),
    1e-4,
    "the odds",
  );
});

test("a run keeps the operating point that it was asked for, through a stop and through another option", async () => {
  const [out, stop, [, , positive]] = [newFolder(), new AbortController(), rows[0]];
  const options = { data: manifest, out, recipe: TINY[1], validation: 0.4, device };
  const onEvent = ({ kind }) => kind === "epoch" && stop.abort();
  await failureOf(() => train({ ...options, positive, threshold: "youden", signal: stop.signal, onEvent }));
  const { threshold, rule } = (await train(options)).decision;
  assert.is(rule, "youden");
  const { decision } = await train({ ...options, abstain: 0.2 });
  assert.equal(
    [decision.positive, decision.threshold, decision.abstainBelow > 0],
    [positive, threshold, true],
  );
  const cleared = (await train({ ...options, threshold: "none", abstain: 0 })).decision;
  assert.equal([cleared.positive, cleared.threshold, cleared.abstainBelow], [positive, undefined, undefined]);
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
