// A model learns the colour of a square planted in synthetic noise. Its heat maps must find the square.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { PNG } from "pngjs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { writePng } from "#dist/node/images/png.js";
import { Random } from "#dist/random.js";
import { newFolder, refuse, succeed } from "../support/command.js";
import { recipeOf } from "./tiny.js";

const COLOURS = { red: [255, 0, 0], "=blue": [0, 0, 255] };
const SQUARE = 18;
const folder = newFolder();
const run = join(folder, "run");
const random = new Random("planted");

async function plant(name, label, [width, height], [left, top]) {
  const pixels = new Uint8Array(width * height * 4).fill(255);
  for (let at = 0; at < width * height; at++) {
    const [x, y] = [(at % width) - left, Math.floor(at / width) - top];
    const inside = x >= 0 && x < SQUARE && y >= 0 && y < SQUARE;
    pixels.set(inside ? COLOURS[label] : Array(3).fill(random.uniform(100, 156)), 4 * at);
  }
  await writePng(join(folder, name), { width, height, pixels });
  return join(folder, name);
}

/** The pixel that a map made hottest: yellow, so with the most green added to the original's. */
function peakOf(mapFile, imageFile) {
  const [map, image] = [mapFile, imageFile].map((file) => PNG.sync.read(readFileSync(file)));
  assert.equal([map.width, map.height], [image.width, image.height]);
  const added = Array.from({ length: map.width * map.height }, (_, at) => {
    return map.data[4 * at + 1] - 0.45 * image.data[4 * at + 1];
  });
  const peak = added.indexOf(Math.max(...added));
  return [peak % map.width, Math.floor(peak / map.width)];
}

function expectPeakOn([left, top], { heat_map, image }) {
  const [x, y] = peakOf(heat_map, image);
  assert.ok(x >= left && x < left + SQUARE && y >= top && y < top + SQUARE, `${heat_map}: ${x}, ${y}`);
}

const explain = (...args) => parse(succeed("explain", run, ...args).stdout, { columns: true });

test.before(async () => {
  const rows = ["image,label"];
  for (let index = 0; index < 60; index++) {
    const label = Object.keys(COLOURS)[index % 2];
    await plant(`train/${index}.png`, label, [72, 72], [4 + random.below(47), 4 + random.below(47)]);
    rows.push(`train/${index}.png,${label}`);
  }
  writeFileSync(join(folder, "train.csv"), rows.join("\n"));
  const recipe = recipeOf({ imageSize: 16, epochs: 15, lr: 0.01, augment: "none" });
  succeed("train", join(folder, "train.csv"), "--out", run, recipe);
});

test("both maps peak on the planted square, in wide and tall images", async () => {
  // The network sees x 48 to 112 of the wide ones, and y 48 to 112 of the tall ones.
  const cases = [
    ["red", [160, 72], [95, 3]],
    ["=blue", [160, 72], [47, 35]],
    ["red", [72, 160], [19, 95]],
    ["=blue", [72, 160], [51, 63]],
  ];
  for (const [index, details] of cases.entries()) await plant(`new/${index}.png`, ...details);
  const out = newFolder();
  const rows = explain(join(folder, "new"), "--out", out);

  assert.is(rows.length, 8);
  for (const [index, [label, , corner]] of cases.entries()) {
    const [attention, gradCam] = rows.slice(2 * index);
    assert.is(attention.heat_map, join(out, `${index}.attention.png`));
    assert.is(gradCam.heat_map, join(out, `${index}.grad-cam.png`));
    assert.is(gradCam.label, label.replace("=", "'="));
    assert.is(gradCam.explained, gradCam.label);
    expectPeakOn(corner, attention);
    expectPeakOn(corner, gradCam);
  }
});

test("a manifest's paired image is explained within its box, for the class asked for", async () => {
  await plant("boxed.png", "red", [200, 150], [111 + 51, 60 + 19]);
  const manifest = join(folder, "boxed.csv");
  writeFileSync(manifest, 'image,paired,paired_box,label\ntrain/0.png,boxed.png,"111,60,72,72",red');
  const [attention, gradCam] = explain(
    manifest,
    "--modality",
    "paired",
    "--class",
    "=BLUE",
    "--out",
    newFolder(),
  );
  expectPeakOn([162, 79], attention);
  assert.equal([gradCam.label, gradCam.explained], ["red", "'=blue"]);
});

test("images of one name keep their own maps, and maps among the images are not explained again", () => {
  const images = newFolder();
  for (const name of ["a", "b"]) mkdirSync(join(images, name));
  for (const name of ["a/x.jpg", "a/x.png", "b/x.png"])
    copyFileSync(join(folder, "train/0.png"), join(images, name));
  const first = explain(images, "--out", images);
  assert.equal(explain(images, "--out", images), first);
  assert.equal(
    readdirSync(images, { recursive: true })
      .filter((name) => name.includes("grad-cam"))
      .sort(),
    ["a/x-2.grad-cam.png", "a/x.grad-cam.png", "b/x.grad-cam.png"],
  );
});

test("bad input is named", () => {
  const image = join(folder, "train/0.png");
  refuse(["explain", run, image, "--out", newFolder(), "--class", "green"], /"green".*"=blue", "red"/);
  refuse(["explain", run, image, "--out", image], /--out .* cannot be made a folder/);
  refuse(["explain", run, join(folder, "none.png"), "--out", newFolder()], /none\.png does not exist/);
});

test.run();
