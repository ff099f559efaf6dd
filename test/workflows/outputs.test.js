// A job replaces only its own earlier output, and never what it reads.
import fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { zipSync } from "fflate";
import sharp from "sharp";
import { test } from "uvu";
import * as assert from "uvu/assert";
import * as node from "#dist/node/index.js";
import { nodePlatform } from "#dist/node/platform.js";
import { cacheFolder } from "#dist/node/storage/files.js";
import { writeSyntheticData } from "#dist/node/synthetic.js";
import { PREDICTIONS } from "#dist/workflows/outputs/kinds.js";
import { Outputs } from "#dist/workflows/outputs/outputs.js";
import { PredictionsCsv } from "#dist/workflows/steps/prediction-rows.js";
import { train } from "#dist/workflows/train.js";
import { TINY } from "../cli/tiny.js";
import { FIXTURES, newFolder, refuse, succeed } from "../support/command.js";
import { errorOf } from "../support/expect.js";

/** Receipts are kept in the cache, and so is the software driver of a machine that has no other. */
function forgetReceipts() {
  const driver = join(cacheFolder(), "lavapipe");
  process.env.XDG_CACHE_HOME = newFolder();
  fs.mkdirSync(cacheFolder());
  if (fs.existsSync(driver))
    fs.symlinkSync(fs.realpathSync(driver), join(cacheFolder(), "lavapipe"), "junction");
}

forgetReceipts();
const [INPUT, FOREIGN] = [/is part of the data or the model/, /as lumengrad wrote it, and would be lost/];

const data = await writeSyntheticData(newFolder(), { count: 12, seed: 0, size: 24 });
const images = join(dirname(data), "image");
const image = join(images, fs.readdirSync(images).at(-1));
const [recipe, model, device] = [TINY[1], newFolder(), await node.openDevice({ precision: "f32" })];
await node.train({ data, recipe, epochs: 1, test: 0.34, out: model, device });

const check = (options) => node.check({ data, recipe, estimate: false, device, ...options });
const evaluate = (options) => node.evaluate({ model, data, device, ...options });
const explain = (options) => node.explain({ model, images: image, device, ...options });
const report = (options) => node.report({ folder: model, images: false, device, ...options });

const read = (path) => fs.readFileSync(path, "latin1");
const edit = (path, change) => fs.writeFileSync(path, change(read(path)), "latin1");
const withColumn = (heading, cell) => (text) =>
  text.replace(/\n/g, (_, at) => `,${at === text.indexOf("\n") ? heading : cell}\n`);

function fileAt(path, content) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content);
  return path;
}

/** The job is refused before it has used the device, and the file is as it was. */
async function assertKept(path, message, job) {
  const [before, activities] = [read(path), []];
  const error = await errorOf(job({ onEvent: ({ activity }) => activity && activities.push(activity) }));
  assert.is(error.name, "InputError", error.stack);
  assert.match(error.message, message);
  assert.is(read(path), before);
  assert.ok(activities.every((activity) => activity === "Reading images"));
}

const WRITERS = [
  ["x.png", read(image), (sheet, more) => check({ sheet, ...more })],
  ["x.csv", "image,label\na.png,mole\n", (writeManifest, more) => check({ writeManifest, ...more })],
  ["x.csv", read(data), (predictions, more) => evaluate({ predictions, ...more })],
  ["x.json", '{"scored": "by hand"}', (scores, more) => evaluate({ scores, ...more })],
  ["x.html", "<title>lumengrad</title>", (html, more) => node.exportModel({ model, html, ...more })],
  ["x.onnx", "\x08\x08\x12\x07pytorch", (onnx, more) => node.exportModel({ model, onnx, ...more })],
  ["x.html", "<p>My notes", (out, more) => node.exportPage({ out, init: "none", ...more })],
  ["synthetic-0-0011.grad-cam.png", read(image), (path, more) => explain({ out: dirname(path), ...more })],
];

for (const [at, [name, content, write]] of WRITERS.entries()) {
  test(`output ${at + 1}, ${name}: a user's file is replaced only by force, and the job's own freely`, async () => {
    const path = fileAt(join(newFolder(), name), Buffer.from(content, "latin1"));
    await assertKept(path, FOREIGN, (more) => write(path, more));
    assert.equal(fs.readdirSync(dirname(path)), [name]);
    await write(path, { force: true });
    assert.is.not(read(path), content);
    await write(path);
    assert.not.ok(fs.readdirSync(dirname(path)).some((name) => name.startsWith(".")));
  });
}

test("one kind of output does not replace another", async () => {
  const page = join(newFolder(), "page.html");
  await node.exportPage({ out: page, init: "none" });
  await assertKept(page, FOREIGN, () => node.exportModel({ model, html: page }));
  const [{ heatMap }] = await explain({ out: newFolder() });
  await assertKept(heatMap, FOREIGN, () => check({ sheet: heatMap }));
});

test("force replaces no input, by any path to it", async () => {
  const pathsTo = (file, extension) => {
    const folder = newFolder();
    const [soft, hard] = ["soft", "hard"].map((name) => join(folder, name + extension));
    fs.symlinkSync(file, soft);
    fs.linkSync(file, hard);
    fs.symlinkSync(dirname(file), join(folder, "folder"));
    const inLinkedFolder = join(folder, "folder", relative(dirname(file), file));
    return [soft, hard, inLinkedFolder, relative(".", file)].filter((path) => path.endsWith(extension));
  };
  const ofRun = ["test-predictions.csv", "checkpoint.safetensors", "model/model.safetensors"];
  for (const file of [data, image, ...ofRun.map((name) => join(model, name))]) {
    for (const predictions of pathsTo(file, ".csv")) {
      const options = { model: join(model, "model"), predictions, force: true };
      await assertKept(file, INPUT, (more) => evaluate({ ...options, ...more }));
    }
  }
  for (const sheet of pathsTo(image, ".png"))
    await assertKept(image, INPUT, (more) => check({ sheet, force: true, ...more }));
  await assertKept(data, INPUT, () => check({ data: pathsTo(data, ".csv")[0], writeManifest: data }));
  await assertKept(recipe, INPUT, () => check({ writeManifest: pathsTo(recipe, ".csv")[0], force: true }));
  const scores = join(model, "test.json");
  await assertKept(scores, INPUT, () => evaluate({ scores, force: true }));
});

test("a zip file that is read from is an input, and a file of weights brings its run", async () => {
  const zip = fileAt(join(newFolder(), "images.zip"), zipSync({ "new/a.png": fs.readFileSync(image) }));
  refuse(["predict", model, join(zip, "new"), "--out", zip, "--force"], INPUT);
  const [weights, scores] = ["model/model.safetensors", "recipe.json"].map((name) => join(model, name));
  await assertKept(scores, INPUT, () => evaluate({ model: weights, scores, force: true }));
});

test("a study's files are its models'", async () => {
  const study = join(FIXTURES, "74e4d13", "study");
  for (const name of ["study.json", "full/fold-1/predictions.json"]) {
    const scores = join(study, name);
    await assertKept(scores, INPUT, () =>
      evaluate({ model: join(study, "full/fold-1"), scores, force: true }),
    );
  }
});

test("a link to an earlier output stays a link, an empty file is taken, and a folder never is", async () => {
  const [target, link, folder] = ["a.csv", "b.csv", "c.csv"].map((name) => join(newFolder(), name));
  fs.symlinkSync(fileAt(target, ""), link);
  await evaluate({ predictions: link });
  assert.ok(fs.lstatSync(link).isSymbolicLink() && read(target).startsWith("image,group,label"));
  fs.mkdirSync(folder);
  assert.match((await errorOf(evaluate({ predictions: folder, force: true }))).message, "is a folder");
});

test("predictions that have gained a column are the user's", async () => {
  const predictions = join(newFolder(), "scored.csv");
  await evaluate({ predictions });
  const written = read(predictions);
  for (const column of [
    withColumn("note", ""),
    withColumn("p_value", "0.01"),
    withColumn("answer", "yes"),
    withColumn("time", "12"),
  ]) {
    edit(predictions, () => column(written));
    await assertKept(predictions, FOREIGN, (more) => evaluate({ predictions, ...more }));
  }
});

test("every column and key that predict can write is known as its own", async () => {
  const model = { classes: ["a", "b"], decision: { abstainBelow: 0.6 } };
  const answer = { label: "a", probabilities: { a: 0.75, b: 0.25 }, answer: "a", features: [-1] };
  const row = { image: "clip.mp4#frame=2", time: 0.04, group: "p", box: "0,0,1,1", ...answer, unlike: false };
  const shape = { model, groups: true, boxes: true, times: true, features: 1, likeness: true };
  const sheets = [false, true].map((byGroup) => new PredictionsCsv({ ...shape, byGroup }));
  for (const text of [
    ...sheets.map((csv) => csv.header() + csv.lines([row])),
    JSON.stringify([row], null, 2),
  ]) {
    const path = fileAt(join(newFolder(), "rows"), text);
    assert.ok(await new Outputs(nodePlatform).isEarlier({ path, kind: PREDICTIONS }), text);
  }
});

test("a manifest follows its data until it is edited, and needs no receipt to be written again", async () => {
  const writeManifest = join(newFolder(), "clean.csv");
  await check({ writeManifest });
  const label = read(data).split("\n")[1].split(",")[2];
  const renamed = { writeManifest, mapLabel: { [label]: "renamed" } };
  await check(renamed);
  assert.match(read(writeManifest), "renamed");
  forgetReceipts();
  await check(renamed);
  edit(writeManifest, (text) => text.replace("renamed", "corrected"));
  await assertKept(writeManifest, FOREIGN, () => check(renamed));
});

test("heat maps among their images are made again, unless one was saved by another program", async () => {
  const out = newFolder();
  fs.copyFileSync(image, join(out, "a.png"));
  const maps = await explain({ images: out, out });
  assert.equal(await explain({ images: out, out }), maps);
  const [{ heatMap }] = maps;
  fs.writeFileSync(heatMap, await sharp(fs.readFileSync(heatMap)).png().toBuffer());
  await assertKept(heatMap, FOREIGN, (more) => explain({ images: join(out, "a.png"), out, ...more }));
  await assertKept(heatMap, INPUT, (more) => explain({ images: out, out, force: true, ...more }));
});

test("a report deletes only what is left of an earlier one, and keeps a table that was filled in", async () => {
  const out = newFolder();
  const [folds, seeds, claim] = ["folds", "seeds", "claim"].map((name) => join(out, "tables", `${name}.csv`));
  fileAt(folds, "fold,site\n1,Leeds\n");
  fileAt(seeds, '\ufeffvariant,seed,class,metric,value\n"full",1,,"auc",0.5\n');
  for (const name of ["report.html", "figures/roc.svg", "tables/metrics.csv"]) {
    await assertKept(fileAt(join(out, name), "mine\n"), FOREIGN, (more) => report({ out, ...more }));
    fs.rmSync(join(out, name));
  }
  await report({ out });
  assert.not.ok(fs.existsSync(seeds));
  const written = read(claim);
  for (const change of [withColumn("page", "3"), (text) => text.replace(/,\n$/, ",none\n")]) {
    edit(claim, () => change(written));
    await assertKept(claim, FOREIGN, (more) => report({ out, ...more }));
  }
  await report({ out, force: true });
  assert.equal([read(folds), read(claim)], ["fold,site\n1,Leeds\n", written]);
});

test("a run and a study keep the predictions that a user has added to", async () => {
  const [run, study] = [newFolder(), newFolder()];
  fs.cpSync(model, run, { recursive: true });
  const common = { data, recipe, epochs: 1, device };
  const positive = read(data).split("\n")[1].split(",")[2];
  const train = (more) => node.train({ ...common, test: 0.34, out: run, ...more });
  const cross = (more) => node.study({ ...common, folds: 2, images: false, out: study, ...more });
  await cross();
  for (const [sheet, repeat] of [
    [join(run, "test-predictions.csv"), (more) => train({ positive, threshold: 0.3, ...more })],
    [join(study, "predictions.csv"), cross],
  ]) {
    edit(sheet, withColumn("reviewer", "agrees"));
    await train();
    await assertKept(sheet, FOREIGN, repeat);
    await repeat({ force: true });
    assert.not.match(read(sheet), "reviewer");
  }
});

test("a manifest named samples.csv is the user's, and only a killed job's own is taken over", async () => {
  const out = newFolder();
  const manifest = join(out, "samples.csv");
  await check({ writeManifest: manifest });
  for (const job of [node.train, node.study])
    await assertKept(manifest, /holds files that are not a/, (more) =>
      job({ data, recipe, out, device, ...more }),
    );

  const [killed, options] = [newFolder(), { data, recipe, epochs: 1, device }];
  const write = (path, content) =>
    path.endsWith("recipe.json")
      ? Promise.reject(new Error("killed"))
      : nodePlatform.storage.write(path, content);
  const platform = { ...nodePlatform, storage: { ...nodePlatform.storage, write } };
  assert.is((await errorOf(train(platform, { ...options, out: killed }))).message, "killed");
  assert.ok(fs.existsSync(join(killed, "samples.csv")));
  await node.train({ ...options, out: killed });
  assert.equal(
    fs.readdirSync(killed).filter((name) => name.startsWith(".")),
    [],
  );
});

test("an anonymous report stays so, and no run loses its test to another model's scores", async () => {
  const out = newFolder();
  await report({ out, anonymous: true });
  await report({ out });
  assert.match(read(join(out, "report.html")), "This report is anonymous");
  await report({ out, anonymous: false });
  assert.not.match(read(join(out, "report.html")), "This report is anonymous");

  const other = newFolder();
  const options = { data, recipe, epochs: 1, out: other, device };
  await node.train(options);
  const predictions = join(model, "test-predictions.csv");
  await assertKept(predictions, INPUT, (more) => evaluate({ model: other, predictions, ...more }));
  const { classes } = await evaluate({ scores: join(other, "test.json") });
  await node.train({ ...options, positive: classes[0] });
  assert.ok(fs.existsSync(join(other, "test.json")));
  await node.exportModel({ model: other, html: join(out, "card.html") });
  assert.match(read(join(out, "card.html")), "No test scores came with this model");
});

test("predict --out follows the same rule", () => {
  const out = join(model, "predictions.csv");
  const predict = ["predict", model, images, "--out"];
  for (const flags of [["--by-group", "--features"], ["--json"], []]) succeed(predict, out, flags);
  edit(out, withColumn("reviewer", "agrees"));
  const weights = join(model, "model", "model.safetensors");
  const before = [out, image, weights].map(read);
  refuse([...predict, out], /Choose another --out, move the file, or replace it with --force/);
  for (const input of [image, weights]) refuse([...predict, input, "--force"], INPUT);
  assert.equal([out, image, weights].map(read), before);
  succeed(predict, out, "--force");
  assert.not.match(read(out), "reviewer");
});

test.after(() => device.destroy());
test.run();
