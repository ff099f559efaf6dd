// What a model knows of its own data: the warning of an unlike image, and the exported page's card.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { openDevice, predict, readModel, study, train } from "#dist/node/index.js";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { Random } from "#dist/random.js";
import { PredictionsCsv } from "#dist/workflows/steps/prediction-rows.js";
import { fileOf, manifest as few, TINY } from "../cli/tiny.js";
import { pictureOf, png } from "../data/support.js";
import { newFolder, readJson } from "../support/command.js";
import { expectClose, failureOf } from "../support/expect.js";
import { writeModel } from "../support/jobs.js";

const device = await openDevice({ precision: "f32" });
test.after(() => device.destroy());

const [data, fresh] = [
  await writeSyntheticData(newFolder(), { count: 160, seed: 1, size: 24 }),
  await writeSyntheticData(newFolder(), { count: 64, seed: 2, size: 24 }),
];
const settings = { data, recipe: TINY[1], alignment: "none", batch: 32, device };
const run = newFolder();
const trainOptions = { ...settings, validation: 0.2, test: 0.2, out: run };
const said = [];
await train({ ...trainOptions, onEvent: (event) => said.push(event) });
const { samples } = said.find(({ kind }) => kind === "run");

const random = new Random("strange images");
const strange = [
  () => [255, 255, 255],
  () => [0, 0, 0],
  () => [random.below(256), random.below(256), random.below(256)],
  (x, y) => (y % 6 < 2 && x % 5 ? [0, 0, 0] : [255, 255, 255]),
].map((colourAt) => fileOf("png", png(pictureOf(24, 24, colourAt))));
const flagged = (rows) => rows.filter(({ unlike }) => unlike).length;

test("a run stores what it learnt from, and the same call again leaves that as it is", async () => {
  const { images, likeness, ...rest } = (await readModel(run)).provenance;
  assert.equal([images[0] + images[1], likeness.heldOut], [samples.train, samples.validation]);
  assert.equal({ ...rest, groups: 0 }, { groups: 0, modality: "image", boxes: false, start: [] });
  const activities = [];
  await train({ ...trainOptions, onEvent: ({ activity }) => activities.push(activity) });
  const describing = "Describing the training images";
  assert.ok(said.some(({ activity }) => activity === describing) && !activities.includes(describing));
});

test("blank images, noise and a page of text are flagged, and few new images of the same kind", async () => {
  const notes = [];
  const onEvent = ({ kind, text }) => kind === "note" && notes.push(text);
  assert.is(flagged(await predict({ model: run, images: strange, device, onEvent })), 4);
  assert.match(notes.join(), /Unlike those that the model learnt from.*: 4 of 4 images/);
  const rows = await predict({ model: run, images: fresh, device });
  assert.ok(rows.length === 64 && flagged(rows) <= 10);
});

test("averaging over views moves no image nearer or further", async () => {
  const distances = async (views) =>
    (await predict({ model: run, images: fresh, views, device })).map(({ unlikeness }) => unlikeness);
  expectClose(await distances(4), await distances(1), 1e-6);
});

test("the new columns come last, are empty for a file that cannot be read, and are counted by group", async () => {
  const images = fileOf(
    "csv",
    ["image,group", `${strange[0]},a`, `${strange[1]},a`, "gone.png,b"].join("\n"),
  );
  async function lastColumns(options) {
    let csv;
    const onEvent = (event) => event.kind === "predicting" && (csv = new PredictionsCsv(event));
    const rows = await predict({ model: run, images, features: true, device, onEvent, ...options });
    const table = parse(csv.header() + csv.lines(rows));
    return table.map((row) => row.slice(table[0].indexOf("feature_15") + 1));
  }
  const [header, first, , unread] = await lastColumns();
  assert.equal([header, first[0], unread], [["unlike", "unlikeness"], "1", ["", ""]]);
  assert.equal(await lastColumns({ byGroup: true }), [["unlike_images"], ["2"], [""]]);
});

test("a study's folds warn too, by their test images if they have no validation", async () => {
  const out = newFolder();
  await study({ ...settings, epochs: 1, folds: 2, task: 1, out });
  await study({ ...settings, epochs: 1, folds: 2, task: 2, out });
  assert.is(flagged(await predict({ model: out, images: strange, device })), 4);
});

const tuned = newFolder();
await train({ ...settings, data: few, epochs: 1, init: run, out: tuned });

test("with nothing held out there is no warning, and none is inherited from the starting model", async () => {
  const { likeness, start } = (await readModel(tuned)).provenance;
  assert.equal([likeness, start], [undefined, [null]]);
  const [row] = await predict({ model: tuned, images: strange, device });
  assert.equal(Object.keys(row), ["image", "label", "probabilities"]);
});

test("a damaged record is refused by name", async () => {
  const folder = newFolder();
  await writeModel(folder, await readModel(run));
  const file = join(folder, "config.json");
  const whole = readFileSync(file);
  for (const [damage, message] of [
    [
      ({ likeness }) => (likeness.features.mean += " x"),
      /config.json: lumengrad.provenance.likeness.features.mean/,
    ],
    [({ likeness }) => likeness.features.axes.pop(), /likeness.features: it is damaged/],
    [({ likeness }) => (likeness.features = likeness.appearance), /is another model's/],
    [({ images }) => images.pop(), /is another model's/],
  ]) {
    const config = readJson(file);
    damage(config.lumengrad.provenance);
    writeFileSync(file, JSON.stringify(config));
    assert.match(await failureOf(() => readModel(folder)), message);
    writeFileSync(file, whole);
  }
});

test.run();
