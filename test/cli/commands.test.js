import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { evaluationView } from "#dist/data/images/views.js";
import { decodeImage } from "#dist/node/index.js";
import { FIXTURES, newFolder, refuse, succeed } from "../support/command.js";
import { dataFolder, fileOf, manifest, manifestOf, rows, TINY } from "./tiny.js";

const json = (...args) => JSON.parse(succeed(...args, "--json").stdout);
const CLASSES = ["=1+1", 'b "quoted"'];
const labelled = rows.map((row) => row.with(2, row[2] === rows[0][2] ? CLASSES[0] : '"b ""quoted"""'));
const model = json("train", manifestOf(labelled), TINY, "--out", newFolder()).model;
const images = rows.map(([image]) => join(dataFolder, image));

test("doctor names the adapter and passes its self-test", () => {
  const { adapter, selfTest, adapters } = json("doctor");
  for (const { driver = "" } of adapters) assert.not.match(driver, /[\\/]/);
  assert.ok(selfTest.passed);
  const { stdout, stderr } = succeed("doctor");
  assert.match(stdout, adapter.name);
  assert.is(/software/.test(stderr), adapter.software);
});

test("predict keeps the order given, and reads folders", () => {
  const all = json("predict", model, join(dataFolder, "image"));
  assert.equal(
    all.map(({ image }) => image),
    images,
  );
  assert.equal(
    json("predict", model, images[5], images[0], images[5]).map(({ image, label }) => [image, label]),
    [5, 0, 5].map((at) => [all[at].image, all[at].label]),
  );
  assert.equal(Object.keys(all[0].probabilities), CLASSES);
});

test("in predict's CSV, a class name is not a formula", () => {
  const [header, ...lines] = parse(succeed("predict", model, images).stdout);
  assert.equal(header, ["image", "label", ...CLASSES.map((name) => `p_${name}`), "error"]);
  for (const [, label, first] of lines) assert.is(label, Number(first) >= 0.5 ? "'=1+1" : CLASSES[1]);
});

test("evaluate agrees with predict, on either modality", () => {
  for (const [column, modality] of ["image", "paired"].entries()) {
    const predicted = json(
      "predict",
      model,
      rows.map((row) => join(dataFolder, row[column])),
    );
    const truth = rows.map((row) => CLASSES[Number(row[2] !== rows[0][2])]);
    const { accuracy, loss } = json("evaluate", model, manifestOf(labelled), "--modality", modality);
    assert.is(accuracy, predicted.filter(({ label }, at) => label === truth[at]).length / 24);
    assert.ok(
      Math.abs(
        loss +
          predicted.reduce((sum, { probabilities }, at) => sum + Math.log(probabilities[truth[at]]), 0) / 24,
      ) < 1e-9,
    );
  }
});

test("evaluate passes on what the reader has to say", () => {
  assert.match(
    succeed("evaluate", model, manifestOf([...labelled, labelled[0]])).stderr,
    /Note: .*duplicate/,
  );
});

test("evaluate says why a metric is undefined, and refuses a new class", () => {
  assert.match(
    succeed("evaluate", model, manifestOf(labelled.slice(0, 1))).stdout,
    /AUC +n\/a: the data has no sample of/,
  );
  refuse(["evaluate", model, manifest], /The model has no class named/);
});

test("a missing model, a backbone and an unreadable image are bad input", () => {
  refuse(["predict", "nowhere", images[0]], /The model nowhere does not exist/);
  refuse(["predict", join(FIXTURES, "models", "transformers-dinov2"), images[0]], /backbone with no classes/);
  refuse(["predict", model, images[0], fileOf("png", "text")], /file-\d+\.png/);
});

test("check counts, estimates, and draws what the network will see", async () => {
  const sheet = join(newFolder(), "sheet.png");
  const found = json("check", manifest, TINY, "--sheet", sheet);
  assert.equal(
    [found.samples, found.pairs, found.groups, Object.values(found.classes), found.problems],
    [24, 24, 24, [12, 12], []],
  );
  assert.ok(found.estimate.seconds > 0 && found.estimate.gpuBytes > 0);

  const [drawn, source] = await Promise.all(
    [sheet, images[rows.findIndex((row) => row[2] === Object.keys(found.classes)[0])]].map((file) =>
      decodeImage(readFileSync(file)),
    ),
  );
  const view = evaluationView(source, {
    imageSize: 8,
    cropFraction: 0.875,
    cropMode: "center",
    interpolation: "bilinear",
  });
  const corner = 4 * (4 * drawn.width + 4);
  assert.equal([...drawn.pixels.subarray(corner, corner + 32)], [...view.pixels.subarray(0, 32)]);
});

test("check lists every problem and duplicate at once, with no starting model at hand", () => {
  copyFileSync(images[0], join(dataFolder, "copy.png"));
  const data = manifestOf([
    ...rows,
    ["copy.png", "", rows[0][2], "other"],
    ["gone.png", "", "a", "g"],
    [fileOf("png", ""), "", "a", "g"],
  ]);
  const found = JSON.parse(refuse(["check", data, "--json"], /2 problems to fix/).stdout);
  assert.equal([found.found, found.samples, found.skipped, found.duplicates.length], [27, 25, 2, 1]);
  assert.match(found.problems.join("\n"), /row 27.*row 28/s);
  assert.match(found.warnings.join("\n"), /recipe's own preprocessing/);
});

test.run();
