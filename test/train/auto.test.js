import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { commonestLook, lookOf } from "#dist/data/images/look.js";
import { splitSamples } from "#dist/data/splits/splits.js";
import { architectureOf } from "#dist/models/families.js";
import { check } from "#dist/node/index.js";
import { nodePlatform } from "#dist/node/platform.js";
import { autoStart, autoTraining, countsIn } from "#dist/train/auto.js";
import { bestEpoch } from "#dist/train/run.js";
import { readDesign } from "#dist/workflows/steps/design.js";
import { Job } from "#dist/workflows/steps/job.js";
import { manifest, manifestOf, rows } from "../cli/tiny.js";
import { FIXTURES, newFolder, readJson, succeed } from "../support/command.js";

const TINY_VIT = join(FIXTURES, "paired-vit", "init");

/** Each class is [groups, samples in each]. */
const samplesOf = (...classes) =>
  classes.flatMap(([groups, size], label) =>
    Array.from({ length: groups * size }, (_, at) => ({
      label: `${label}`,
      group: `${label}-${at % groups}`,
    })),
  );

function recipeFor(samples, facts = {}, asked = {}) {
  const all = { ...countsIn(samples), hasPairs: false, side: 300, look: "natural", adapter: "cpu", ...facts };
  const start = { ...autoStart(all, asked), ...asked };
  return { ...start, ...autoTraining(all, asked, architectureOf(start)), ...asked };
}

function expectIn(recipe, expected) {
  assert.equal(Object.fromEntries(Object.keys(expected).map((name) => [name, recipe[name]])), expected);
}

const [MANY, FEW] = [samplesOf([200, 4], [200, 4]), samplesOf([20, 15], [20, 15])];
const DINOV2 = "hf:facebook/dinov2-small";

test("tells stains from living tissue and from grey, whatever the border", () => {
  const look = (...colours) => lookOf({ pixels: Uint8Array.from(colours.flatMap((rgb) => [...rgb, 255])) });
  const [black, white] = [0, 255].map((level) => [level, level, level]);
  const [eosin, giemsa, papanicolaou] = [
    [230, 160, 205],
    [110, 60, 150],
    [90, 170, 160],
  ];
  for (const stain of [eosin, giemsa, papanicolaou]) assert.is(look(stain, white, white), "stained");
  const [paleSkin, darkSkin, mucosa] = [
    [235, 200, 180],
    [90, 60, 45],
    [200, 90, 95],
  ];
  for (const tissue of [paleSkin, darkSkin, mucosa]) assert.is(look(tissue, black), "natural");
  assert.is(look([120, 121, 119], black), "grey");
  assert.is(commonestLook(["grey", "stained", "stained"]), "stained");
});

test("many stained images fine-tune a ResNet that ignores colour", () => {
  expectIn(recipeFor(MANY, { look: "stained" }), {
    architecture: { name: "resnet18" },
    init: "hf:timm/resnet18.tv_in1k",
    imageSize: 96,
    freeze: "none",
    epochs: 11,
    keep: "last",
    lr: 3e-4,
    standardise: true,
    jitter: ["orientation", "stain", "defocus", "exposure"],
    test: 0.1,
  });
  expectIn(recipeFor(MANY, { look: "stained" }, { architecture: { name: "resnet50" } }), {
    init: "pretrained",
    imageSize: 112,
    batch: undefined,
  });
});

test("natural colours are kept, and grey pictures are not turned", () => {
  expectIn(recipeFor(MANY), { init: DINOV2, freeze: 11, standardise: false, jitter: ["orientation"] });
  expectIn(recipeFor(MANY, { look: "grey" }), { jitter: [] });
});

test("few patients train a head alone", () => {
  expectIn(recipeFor(FEW), { init: DINOV2, freeze: "backbone", augment: "none", imageSize: 112, test: 0.2 });
});

test("many images whose patients are unknown are not taken for a few patients", () => {
  const inRuns = (samples) =>
    samples.map((each, at) => ({ ...each, group: `run-${String(at % 20).padStart(16, "0")}` }));
  assert.equal(
    [MANY, FEW].map((samples) => recipeFor(inRuns(samples)).freeze),
    [11, "backbone"],
  );
});

test("a head alone keeps its last epoch, unless a patience stops it", () => {
  const log = [0.5, 0.3, 0.4].map((loss, at) => ({ epoch: at + 1, validation: { loss } }));
  const kept = (samples, asked) => bestEpoch(log, recipeFor(samples, {}, asked)).epoch;
  assert.equal([kept(FEW), kept(FEW, { patience: 2 }), kept(MANY)], [3, 2, 2]);
});

test("a GPU trains more, on larger pictures if the data has them", () => {
  expectIn(recipeFor(MANY, { look: "stained", adapter: "gpu" }), {
    freeze: "none",
    imageSize: 224,
    epochs: 30,
  });
  expectIn(recipeFor(MANY, { look: "stained", adapter: "gpu", side: 130 }), { imageSize: 128 });
});

test("cases take an encoder and a size, and leave the training to their head", () => {
  const recipe = recipeFor(MANY, { cases: "pictures", look: undefined });
  expectIn(recipe, { architecture: { name: "resnet18" }, imageSize: 112, epochs: undefined, test: 0.1 });
  expectIn(recipeFor(FEW, { cases: "slides", adapter: "gpu" }), { init: DINOV2, imageSize: 224 });
});

test("only imbalanced classes are weighted", () => {
  assert.is(recipeFor(samplesOf([20, 1], [40, 1])).classWeights, "none");
  assert.is(recipeFor(samplesOf([20, 1], [80, 1])).classWeights, "balanced");
});

test("the rest of the recipe fits what the user sets", () => {
  expectIn(recipeFor(FEW, {}, { init: "none" }), { architecture: { name: "resnet18" }, freeze: "none" });
  expectIn(recipeFor(FEW, {}, { architecture: { name: "resnet50" } }), { init: "pretrained", lr: 3e-3 });
  expectIn(recipeFor(FEW, {}, { jitter: ["focus"] }), { augment: "crop" });
  expectIn(recipeFor(MANY, {}, { freeze: "backbone" }), { augment: "none", lr: 1e-3 });
  expectIn(recipeFor(MANY, { look: "stained" }, { lora: 8 }), { init: DINOV2, freeze: "none", autoLr: true });
  expectIn(recipeFor(MANY, {}, { epochs: 1 }), { warmupEpochs: 0.125 });
});

test("variants that differ in their objective differ in nothing else", () => {
  for (const look of ["stained", "natural"]) {
    const [none, full] = ["none", "full"].map((alignment) =>
      recipeFor(FEW, { hasPairs: true, look }, { alignment }),
    );
    assert.equal({ ...none, alignment: "full" }, full);
  }
});

test("what it holds out can be held out, however small the data", () => {
  for (const one of [1, 2, 3, 4, 5, 9])
    for (const other of [1, 2, 4, 5, 30]) {
      const samples = samplesOf([one, 3], [other, 1]);
      const splits = splitSamples(samples, { ...recipeFor(samples), seed: 0 });
      assert.is(countsIn(splits.test).groupsByClass.length, Math.min(one, other) >= 5 ? 2 : 0);
    }
});

test("a file may change auto, and a flag beats both", async () => {
  const recipe = { base: "auto", init: TINY_VIT, epochs: 2, lr: 0.01 };
  const design = await readDesign(new Job(nodePlatform), {
    data: [manifest],
    recipe,
    lr: 0.02,
    sizedFor: "cpu",
  });
  expectIn(design.recipe, { epochs: 2, lr: 0.02, warmupEpochs: 0.25, alignment: "none" });
});

test("train says what it chose, ends with a test, and resumes from its record", () => {
  const data = manifestOf(
    rows.map(([image, , label]) => [image, label]),
    "image,label",
  );
  const out = newFolder();
  const { stdout, stderr } = succeed("train", data, "--init", TINY_VIT, "--epochs", 2, "--out", out);
  assert.match(
    stderr,
    /^Recipe for \d+ .*images in \d+ groups, on a [CG]PU: --init .* --freeze backbone --epochs 2/m,
  );
  assert.match(stderr, /A study is the better tool/);
  assert.match(stdout, /held-out test/);
  expectIn(readJson(join(out, "recipe.json")), { freeze: "backbone", test: 0.2, autoLr: false });
  const again = succeed("train", data, "--out", out);
  assert.is(again.stdout, stdout);
  assert.not.match(again.stderr, /Recipe for/);
});

test("check counts and writes the paired images that auto leaves unused", async () => {
  const writeManifest = join(newFolder(), "clean.csv");
  const { pairs } = await check({ data: manifest, init: TINY_VIT, estimate: false, writeManifest });
  assert.is(pairs, rows.length);
  assert.match(readFileSync(writeManifest, "utf8"), /^image,paired,label/);
});

test.run();
