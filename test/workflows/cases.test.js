// Every job on cases and with clinical values, on synthetic cells under a tiny frozen encoder.
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import sharp from "sharp";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ImageFeed } from "#dist/data/augment/image-feed.js";
import {
  check,
  evaluate,
  explain,
  exportModel,
  openDevice,
  predict,
  report,
  study,
  train,
} from "#dist/node/index.js";
import { manifestOf, recipeOf, rows } from "../cli/tiny.js";
import { folderWith, pictureOf, png } from "../data/support.js";
import { newFolder } from "../support/command.js";
import { errorOf, expectClose } from "../support/expect.js";

const device = await openDevice({ precision: "f32" });
test.after(() => device.destroy());

/** Each sick patient has one red cell, 0.png, among blue ones. */
const PATIENTS = Array.from({ length: 16 }, (_, at) => ({
  name: `P${at}`,
  sick: at % 2 === 1,
  cells: 3 + (at % 3),
}));
const CELLS = PATIENTS.reduce((count, { cells }) => count + cells, 0);
const cellFiles = PATIENTS.flatMap(({ name, sick, cells }, at) =>
  Array.from({ length: cells }, (_, cell) => {
    const colour = (x) => (sick && cell === 0 ? [230, 20 + at, 30 + x] : [30 + 3 * cell, 20 + at, 220 + x]);
    return [`cells/${name}/${cell}.png`, png(pictureOf(8, 8, colour))];
  }),
);
const sheet = PATIENTS.map(({ name, sick }, at) => [
  name,
  sick ? "sick" : "well",
  at === 5 ? "" : 3 * sick + (at % 7),
]);
const folder = folderWith({
  ...Object.fromEntries(cellFiles),
  "patients.csv": ["patient,diagnosis,count", ...sheet].join("\n"),
});
const [data, root] = [join(folder, "patients.csv"), join(folder, "cells")];
const reading = { root, column: { image: "patient", label: "diagnosis" }, device };
const common = { data, ...reading, recipe: recipeOf()[1], epochs: 4 };

/** What `work` gives, and how many pictures went through an encoder meanwhile. */
async function counting(work) {
  const { write } = ImageFeed.prototype;
  let encoded = 0;
  ImageFeed.prototype.write = function (crops) {
    encoded += crops.length;
    write.call(this, crops);
  };
  const result = await work().finally(() => (ImageFeed.prototype.write = write));
  return { result, encoded };
}

const namesIn = ({ variants }) => variants.map(({ name }) => name);
const out = join(newFolder(), "study");
const run = join(dirname(out), "run");
const asked = { ...common, folds: 2, covariate: "count", positive: "sick", threshold: "youden", out };

test("a study of folders pools unasked, encodes each cell once, and has a row for each input", async () => {
  const { result, encoded } = await counting(() => study(asked));
  assert.is(encoded, CELLS);
  assert.equal(namesIn(result), ["images alone", "values alone", "images + values"]);
  const [images, values] = result.variants.map(({ pooled }) => pooled);
  assert.is(images.samples, PATIENTS.length);
  assert.ok(images.auc > 0.95 && values.auc < images.auc, `${images.auc} and ${values.auc}`);
  assert.ok(result.variants.every(({ pooled }) => pooled.operatingPoint.threshold > 0));
  const page = readFileSync(join(out, "report.html"), "utf8").replace(/\s+/g, " ");
  for (const text of ["to the clinical values", "three heads were tried", "“count”", "0.png"])
    assert.match(page, text);
});

test("another head joins the study, and encodes nothing", async () => {
  const { result, encoded } = await counting(() => study({ ...asked, pool: "attention", images: false }));
  assert.is(encoded, 0);
  assert.equal(namesIn(result).slice(0, 3), [
    "auto: images alone",
    "attention: images alone",
    "values alone",
  ]);
});

test("a run beside it takes its features, and goes on after a stop to the same model", async () => {
  const options = { ...common, pool: "attention", covariate: "count", test: 0.25 };
  const whole = join(dirname(out), "whole");
  assert.is((await counting(() => train({ ...options, out: whole }))).encoded, 0);
  const stop = new AbortController();
  const onEvent = ({ activity, done }) =>
    activity === "Training the pooling head" && done === 6 && stop.abort();
  await errorOf(train({ ...options, out: run, signal: stop.signal, onEvent }));
  assert.not.ok(existsSync(join(run, "model")));
  await train({ ...options, out: run });
  for (const file of ["config.json", "model.safetensors"])
    assert.ok(readFileSync(join(run, "model", file)).equals(readFileSync(join(whole, "model", file))), file);
});

test("a model answers for a folder from its images, and for a sheet with its values, as evaluate does", async () => {
  const ofFolder = await predict({ model: run, images: join(root, "P1"), device });
  assert.equal(
    ofFolder.map(({ group }) => group),
    ["P1"],
  );
  const ofCohort = await predict({ model: run, images: root, device });
  assert.is(ofCohort.length, PATIENTS.length);
  const chanceOf = (answers) => answers.find(({ group }) => group === "P1").probabilities.sick;
  expectClose([chanceOf(ofCohort)], [chanceOf(ofFolder)], 1e-5);

  const ofSheet = await predict({ model: run, images: data, ...reading });
  assert.is.not(chanceOf(ofSheet), chanceOf(ofCohort));
  const predictions = join(newFolder(), "scored.csv");
  // A copy of the model does not know what it has seen, and so is scored on every patient.
  const copy = newFolder();
  cpSync(join(run, "model"), copy, { recursive: true });
  await evaluate({ model: copy, data, root, device, predictions });
  const scored = readFileSync(predictions, "utf8")
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => Number(line.split(",")[4]));
  expectClose(
    scored,
    ofSheet.map(({ probabilities }) => probabilities.sick),
    1e-5,
  );
});

test("patients are never pooled with each other, and a patient's cells always are", async () => {
  const named = cellFiles.map(([path, bytes]) => [path.replace(/^cells\/(P\d+)\//, "flat/$1_"), bytes]);
  const lines = named.map(([path]) => {
    const at = Number(/\d+/.exec(path)[0]);
    return [path, at % 2 ? "sick" : "well", `P${at}`, path.endsWith("_0.png") ? "NA" : at % 2 ? "yes" : "no"];
  });
  const home = folderWith(Object.fromEntries(named));
  const sheetOf = (some) => {
    writeFileSync(join(home, "cells.csv"), ["image,label,patient,doctor", ...some].join("\n"));
    return join(home, "cells.csv");
  };
  const countOf = async (model, images) => (await predict({ model, images, device })).length;
  assert.is(await countOf(run, join(home, "flat")), PATIENTS.length);

  const flat = { recipe: common.recipe, epochs: 4, pool: "mean", folds: 2, images: false, device };
  const asked = { ...flat, reader: "doctor=yes", positive: "sick", out: newFolder() };
  await study({ ...asked, data: sheetOf(lines) });
  assert.match(
    readFileSync(join(asked.out, "tables/readers.csv"), "utf8"),
    /doctor=yes",[^\n]*"sensitivity",1,/,
  );
  assert.is(await countOf(asked.out, join(root, "P1")), 1);
  const { samples, problems } = await check({
    ...flat,
    folds: undefined,
    images: undefined,
    estimate: false,
    data: join(asked.out, "labels-to-review.csv"),
  });
  assert.equal([samples, problems], [PATIENTS.length, []]);

  const mixed = sheetOf(lines.with(3, lines[3].with(1, "well")));
  assert.is(await countOf(asked.out, mixed), PATIENTS.length);
  const refusal = async (data) => (await errorOf(study({ ...asked, data, out: newFolder() }))).message;
  assert.match(await refusal(mixed), /group "P1" has pictures of "well" and "sick"/);
  assert.match(
    await refusal(sheetOf(lines.with(4, lines[4].with(3, "no")))),
    /rows differ in "doctor": "no" and "yes"/,
  );
});

test("a damaged cell or value costs only its own row", async () => {
  const other = folderWith({
    ...Object.fromEntries(cellFiles.slice(0, 12)),
    "cells/P0/2.png": "no picture",
    "new.csv": "image,count\ncells/P0,1\ncells/P1,2000\ncells/P2,high",
  });
  const notes = [];
  const onEvent = ({ kind, text }) => kind === "note" && notes.push(text);
  const [damaged, sound, mistyped] = await predict({
    model: run,
    images: join(other, "new.csv"),
    device,
    onEvent,
  });
  assert.match(notes.join(), /"count" holds "2000", far outside/);
  assert.match(damaged.error, /row 2: .*2\.png/);
  assert.equal([damaged.label, sound.error, mistyped.label], [null, undefined, null]);
  assert.match(mistyped.error, /row 4: the count "high" is not a number/);
});

test("explain ranks the red cell first, and may write over its own files", async () => {
  const options = {
    model: join(out, "auto"),
    images: join(root, "P3"),
    class: "sick",
    out: newFolder(),
    device,
  };
  await explain(options);
  const [{ items }] = await explain(options);
  assert.equal(readdirSync(options.out).sort(), ["P3.items.csv", "P3.items.png"]);
  assert.is(basename(readFileSync(items, "utf8").split("\n")[1].split(",")[1]), "0.png");
});

test("check and report take cases, and what cannot be done is refused by name", async () => {
  const checked = await check({ ...common, covariate: "count" });
  assert.equal([checked.samples, checked.problems], [PATIENTS.length, []]);
  assert.ok(checked.estimate.seconds > 0);
  assert.match(readFileSync((await report({ folder: run, device })).report, "utf8"), "values alone");
  assert.match(
    (await errorOf(exportModel({ model: run, onnx: join(newFolder(), "a.onnx") }))).message,
    /pools a case's items/,
  );
  assert.is((await errorOf(train({ ...common, freeze: 1, out: newFolder() }))).option, "freeze");
  assert.is((await errorOf(train({ ...common, covariate: "age", out: newFolder() }))).option, "covariate");
});

test("with a pool, each film is a case, and explain gives it a timeline", async () => {
  const films = {};
  for (const { name } of PATIENTS.slice(0, 6)) {
    const frames = cellFiles.filter(([path]) => path.includes(`/${name}/`)).map(([, bytes]) => bytes);
    films[`${name}.gif`] = await sharp(frames, { join: { animated: true } })
      .gif({ delay: frames.map(() => 1000) })
      .toBuffer();
  }
  const lines = PATIENTS.slice(0, 6).map(({ name, sick }) => `${name}.gif,${sick ? "sick" : "well"},${name}`);
  const home = folderWith({ ...films, "films.csv": ["image,label,group", ...lines].join("\n") });
  const [model, images] = [newFolder(), join(home, "P1.gif")];
  await train({ data: join(home, "films.csv"), recipe: common.recipe, pool: "mean", out: model, device });
  assert.equal(
    (await predict({ model, images, device })).map(({ label }) => label),
    ["sick"],
  );
  const options = { model, images, out: newFolder(), device };
  await explain(options);
  const [{ items }, { heatMap }] = await explain(options);
  assert.match(readFileSync(items, "utf8"), /\n1,.*P1\.gif#frame=1,[\d.]+,,0\n/);
  assert.match(readFileSync(heatMap, "utf8"), /^<svg.*Evidence for “sick”/s);
});

test("single images take values too, and no test label or value reaches the fit", async () => {
  const lines = (change) =>
    rows.map(([image, , label, group], at) => [image, label, group, change(at)].join());
  const options = {
    recipe: recipeOf({ alignment: "none", epochs: 1, validation: 0.25, test: 0.25 })[1],
    device,
  };
  const [images, model] = [
    manifestOf(
      lines((at) => at % 5),
      "image,label,group,age",
    ),
    newFolder(),
  ];
  await train({ ...options, data: images, out: model });
  const plain = await predict({ model, images, device });
  const fitted = async () => {
    await train({ ...options, data: images, out: model, covariate: "age" });
    return readFileSync(join(model, "model", "config.json"), "utf8");
  };
  const first = await fitted();
  assert.not.equal(await predict({ model, images, device }), plain);
  const [alone] = await predict({ model, images: plain[0].image, device });
  expectClose(Object.values(alone.probabilities), Object.values(plain[0].probabilities), 1e-5);

  const tested = readFileSync(join(model, "samples.csv"), "utf8")
    .split("\n")
    .slice(1)
    .map((line) => line.includes(",test,"));
  const rewrite = (change) => writeFileSync(images, ["image,label,group,age", ...lines(change)].join("\n"));
  rewrite((at) => (tested[at] ? 99 : at % 5));
  assert.is(await fitted(), first);
  rewrite((at) => at % 4);
  assert.is.not(await fitted(), first);
});

test.run();
