// What a model knows of its own data: the warning of an unlike image, and the exported page's card.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parse } from "csv-parse/sync";
import { parseHTML } from "linkedom";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { evaluate, exportModel, openDevice, predict, readModel, study, train } from "#dist/node/index.js";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { Random } from "#dist/random.js";
import { PredictionsCsv } from "#dist/workflows/steps/prediction-rows.js";
import { fileOf, manifest as few, TINY } from "../cli/tiny.js";
import { pictureOf, png } from "../data/support.js";
import { FIXTURES, newFolder, readJson, succeed } from "../support/command.js";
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
const trainOptions = {
  ...settings,
  validation: 0.2,
  test: 0.2,
  positive: "synthetic-lobed",
  threshold: "sensitivity=0.8",
  out: run,
};
const said = [];
const trained = await train({ ...trainOptions, onEvent: (event) => said.push(event) });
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
  const { provenance, likeness } = await readModel(run);
  const { images, ...rest } = provenance;
  assert.is(images[0] + images[1], samples.train);
  assert.ok(likeness.membershipAuc < 0.6);
  assert.equal(Object.keys(likeness.spreads), ["appearance", "early 1"]);
  assert.equal({ ...rest, groups: 0 }, { groups: 0, grouping: "named", start: [] });
  const activities = [];
  await train({ ...trainOptions, onEvent: ({ activity }) => activities.push(activity) });
  const describing = "Describing the training images";
  assert.ok(said.some(({ activity }) => activity === describing) && !activities.includes(describing));
});

test("blank images, noise and a page of text are flagged, and few new images of the same kind", async () => {
  const notes = [];
  const onEvent = ({ kind, text }) => kind === "note" && notes.push(text);
  assert.is(flagged(await predict({ model: run, images: strange, device, onEvent })), 4);
  assert.match(
    notes.join(),
    /Unlike those that the model learnt from.*: 4 of 4 images.*As a whole, these images have shifted/,
  );
  const { shift } = await evaluate({ model: run, data: fresh, device });
  assert.ok(shift.images === 64 && shift.unlikeImages <= 5 && !shift.shifted);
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

test("a study warns too, by its first fold alone", async () => {
  const out = newFolder();
  await study({ ...settings, epochs: 1, folds: 2, task: 1, out });
  const second = await study({ ...settings, epochs: 1, folds: 2, task: 2, out });
  const { provenance, likeness } = await readModel(second.run);
  assert.ok(provenance && !likeness);
  assert.is(flagged(await predict({ model: out, images: strange, device })), 4);
});

const tuned = newFolder();
await train({ ...settings, data: few, epochs: 1, init: run, out: tuned });

test("with too few patients there is no warning, and none is inherited from the starting model", async () => {
  const { likeness, provenance } = await readModel(tuned);
  assert.equal([likeness, provenance.start], [undefined, [null]]);
  const [row] = await predict({ model: tuned, images: strange, device });
  assert.equal(Object.keys(row), ["image", "label", "probabilities"]);
});

test("a damaged record is refused by name", async () => {
  const folder = newFolder();
  await writeModel(folder, await readModel(run));
  const file = join(folder, "config.json");
  const whole = readFileSync(file);
  for (const [damage, message] of [
    [({ likeness }) => (likeness.spreads.appearance.mean += " x"), /config.json: .*appearance.mean/],
    [({ likeness }) => likeness.spreads.appearance.axes.pop(), /likeness.spreads.appearance: it is damaged/],
    [
      ({ likeness: { spreads } }) => (spreads["early 1"] = spreads.appearance),
      /another model's lumengrad.likeness/,
    ],
    [({ provenance }) => provenance.images.pop(), /is another model's/],
  ]) {
    const config = readJson(file);
    damage(config.lumengrad);
    writeFileSync(file, JSON.stringify(config));
    assert.match(await failureOf(() => predict({ model: folder, images: strange, device })), message);
    writeFileSync(file, whole);
  }
});

const html = join(newFolder(), "model.html");

function readCard() {
  const page = readFileSync(html, "utf8");
  const card = parseHTML(/<details id="model-card".*?<\/details>/s.exec(page)[0]).document.firstElementChild;
  return { page, card, text: card.textContent.replace(/\s+/g, " ") };
}

async function exported(options) {
  const notes = [];
  await exportModel({ model: run, html, onEvent: ({ text }) => notes.push(text), ...options });
  return { ...readCard(), notes: notes.join(" ") };
}

function accuracyOf({ accuracy, intervals }) {
  const [value, low, high] = [accuracy, ...intervals.accuracy].map((share) => (100 * share).toFixed(1));
  return `Accuracy${value}% (${low} to ${high})`;
}

test("the card gives a run's data, its own test and its threshold, and words as text", async () => {
  const words = { imageKind: "<img src=x> $& <!-- the model -->", trainedOn: "drawings" };
  const { card, text, notes } = await exported(words);
  for (const fact of [
    ...Object.values(words),
    `It trained on ${samples.train} images`,
    "It started from random weights",
    `On ${samples.test} images`,
    accuracyOf(trained.test),
    `"synthetic-lobed" when that has a probability of ${Number((100 * trained.decision.threshold).toPrecision(4))}%`,
    "for a sensitivity of 80%",
    "about 1 in 29 is flagged",
  ])
    assert.match(text, fact);
  assert.equal([card.querySelector("img"), notes], [null, ""]);
  assert.not.match((await exported({ anonymous: true })).text, "It trained on");
});

test("a separate test's scores take the place of its own, with their leaks, and no id or path gets out", async () => {
  const lines = readFileSync(data, "utf8").trim().split("\n");
  const sheet = join(dirname(data), "secret-sheet.csv");
  const row = (line, at) => `${line.replace(/[^,]*$/, `secret-${at}`)},secret-site`;
  writeFileSync(sheet, [`${lines[0]},site`, ...lines.slice(1, 41).map(row)].join("\n"));
  const file = join(newFolder(), "scores.json");
  const scores = await evaluate({ model: run, data: sheet, by: "site", scores: file, device });
  succeed("export", join(run, "model"), "--html", html, "--scores", file, "--image-kind", "drawings");
  for (const { page, text } of [readCard(), await exported({ scores })]) {
    for (const fact of [
      `On ${scores.samples} images that were scored separately`,
      accuracyOf(scores),
      "Leak avoided: ",
    ])
      assert.match(text, fact);
    for (const secret of ["secret-", run, dirname(data), basename(lines[1].split(",")[0])])
      assert.not.match(page, secret);
  }
  const { page, text } = await exported({ model: tuned });
  assert.match(text, /started from another model.*No test scores came with this model/);
  assert.not.match(page, run);
});

test("scores that the predictor would not reach are refused, and no other file is replaced by scores", async () => {
  const scored = (options) => evaluate({ model: run, data: few, device, ...options });
  for (const [scores, message] of [
    [await scored({ model: tuned }), "is of another model"],
    [await scored({ threshold: 0.123 }), "is of another operating point"],
    [await scored({ views: 2 }), "is of 2 averaged views"],
    [join(run, "recipe.json"), "does not say which model was scored"],
    [{ ...(await scored()), perClass: [] }, "does not have scores for each of its classes"],
  ])
    assert.match(await failureOf(() => exported({ scores })), message);
  assert.match(
    await failureOf(() => scored({ scores: join(run, "recipe.json") })),
    "is part of the data or the model",
  );
  const noPage = { html: undefined, onnx: join(newFolder(), "model.onnx"), imageKind: "drawings" };
  assert.match(await failureOf(() => exported(noPage)), "goes on a page's card");
});

test("a released model's card says what is not known", async () => {
  const { text, notes } = await exported({ model: join(FIXTURES, "74e4d13", "vit") });
  assert.match(
    text,
    /kind of image was not stated.*no record of its training.*No test scores.*None was chosen.*cannot tell an image/,
  );
  assert.match(notes, /‹imageKind›.*‹trainedOn›.*‹scores›.*cannot warn/);
});

test.run();
