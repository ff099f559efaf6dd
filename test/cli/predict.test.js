import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { parse } from "csv-parse/sync";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { crop } from "#dist/data/images/resample.js";
import { Classifier } from "#dist/index.js";
import { check, decodeImage, openDevice, predict, readModel, train } from "#dist/node/index.js";
import { FIXTURES, MAIN, newFolder, readJson, refuse } from "../support/command.js";
import { dataFolder, fileOf, manifestOf, rows, TINY } from "./tiny.js";

const device = await openDevice({ precision: "f32" });
test.after(() => device.destroy());

const images = rows.map(([image]) => join(dataFolder, image));
const reading = {
  join: [
    relative(
      ".",
      manifestOf(
        rows.map(([, , label], at) => [at, label]),
        "case,label",
      ),
    ),
  ],
  column: { image: "file" },
  groupFrom: "(\\d)\\.png",
  mapLabel: { "synthetic-lobed": "lobed" },
};
const data = manifestOf(
  rows.map(([image], at) => [at, image]),
  "case,file",
);
const run = newFolder();
const { model } = await train({ data, ...reading, recipe: TINY[1], out: run, device });
const classifier = await Classifier.load(device, await readModel(model));
const near = (actual, expected) =>
  assert.ok(
    actual.length === expected.length && actual.every((value, at) => Math.abs(value - expected[at]) < 1e-5),
  );

test("a run records how its data was read, with paths that hold from any folder", () => {
  const { column, ...others } = reading;
  const expected = {
    ...others,
    paths: [data],
    columns: column,
    join: [join(process.cwd(), reading.join[0])],
  };
  assert.equal(readJson(join(run, "recipe.json")).run.source, expected);
});

test("check writes a manifest that needs no options, and names a bad setting", async () => {
  const common = { recipe: TINY[1], estimate: false, device };
  const writeManifest = join(newFolder(), "clean.csv");
  const first = await check({ data, ...reading, ...common, writeManifest, warmupEpochs: 5 });
  assert.match(first.warnings.join(), "The warm-up, ‹warmupEpochs: 5›, is longer than the run, ‹epochs: 2›");
  const again = await check({ data: writeManifest, ...common });
  assert.equal([again.classes, again.groups, again.problems], [first.classes, 10, []]);
  refuse(["check", data, "--epochs", 0], /--epochs: must be above 0, and is 0/);
});

test("a manifest with boxes and no labels gives each box's probabilities and features", async () => {
  const sheet = manifestOf([`${rows[0][0]},2 3 9 12`, `${rows[0][0]},`], "image,box");
  const whole = await decodeImage(readFileSync(images[0]));
  const expected = await classifier.predict([crop(whole, { x: 2, y: 3, width: 9, height: 12 }), whole]);
  const found = await predict({ model, images: sheet, features: true, device });
  assert.equal(
    found.map(({ box }) => box),
    ["2,3,9,12", undefined],
  );
  for (const [at, { probabilities, features }] of found.entries()) {
    near(Object.values(probabilities), expected[at].probabilities);
    near(features, expected[at].features);
  }
});

test("a group's answer is the mean over its images, and a file with no group is its own", async () => {
  const lines = [`${rows[0][0]},a`, `${rows[1][0]},b`, "gone.png,a", `${rows[2][0]},a`, "lost.png,c"];
  const given = [manifestOf(lines, "image,group"), join(FIXTURES, "dicom", "jpeg-film.dcm")];
  const each = await predict({ model, images: given, device });
  assert.match(each.at(-1).image, /jpeg-film\.dcm#frame=5$/);
  const groups = await predict({ model, images: given, byGroup: true, device });
  assert.equal(
    groups.map(({ group, images, error }) => [group, images, Boolean(error)]),
    [
      ["b", 1, false],
      ["a", 2, true],
      ["c", 0, true],
      [given[1], 3, false],
    ],
  );
  near([groups[1].probabilities.lobed], [(each[0].probabilities.lobed + each[3].probabilities.lobed) / 2]);
  assert.is(groups[2].label, null);
});

test("a bad file costs only its own row, which says why, and the exit code tells", () => {
  const out = join(newFolder(), "new", "rows.csv");
  const bad = fileOf("png", "text");
  const { stdout } = refuse(
    ["predict", model, images[0], bad, images[1], "--out", out, "--features"],
    /1 of 3 rows could not be read/,
  );
  const [first, second, third] = parse(readFileSync(out), { columns: true });
  assert.equal([stdout, first.error, second.image, second.label, third.image], ["", "", bad, "", images[1]]);
  assert.match(second.error, /is not a PNG/);
  const features = Object.keys(first)
    .filter((name) => name.startsWith("feature_"))
    .map((name) => Number(first[name]));
  assert.ok(features.length === 16 && features.every(Number.isFinite) && features.some((value) => value < 0));
  refuse(["predict", model, data, "--out", data], /is part of the data/);
});

test("Ctrl-C keeps the rows that are done, as whole JSON", async () => {
  const many = manifestOf(
    Array.from({ length: 5000 }, (_, at) => rows[at % 24][0]),
    "image",
  );
  const child = spawn(process.execPath, [MAIN, "predict", model, many, "--json"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  let printed = "";
  child.stdout.on("data", (chunk) => (printed += chunk)).once("data", () => child.kill("SIGINT"));
  assert.is((await once(child, "close"))[0], 130);
  const done = JSON.parse(printed);
  assert.ok(done.length >= 32 && done.length < 5000);
  assert.equal(
    done.map(({ image }) => image),
    done.map((_, at) => images[at % 24]),
  );
});

test.run();
