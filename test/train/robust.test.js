import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { drawJitter } from "#dist/data/augment/jitter.js";
import { architectureOf } from "#dist/models/families.js";
import { decodeModel, encodeModel } from "#dist/models/io/model.js";
import { readModel } from "#dist/node/index.js";
import { Random } from "#dist/random.js";
import { designModel } from "#dist/train/design.js";
import { exampleOf } from "#dist/train/examples.js";
import { parseRecipe, RECIPES } from "#dist/train/named-recipes.js";
import { learningRateAt } from "#dist/train/schedule.js";
import { FIXTURES } from "../support/command.js";
import { expectClose, failureOf } from "../support/expect.js";
import { readDesign } from "../support/jobs.js";

const ROBUST = RECIPES.get("robust");
const STANDARD = { mean: 0.6, std: 0.15 };
const TINY_VIT = join(FIXTURES, "models", "timm-layer-scale");

const startOf = (named, preprocessing = {}) => ({
  architecture: architectureOf({ architecture: named, imageSize: 224 }),
  preprocessing,
});
const vit = (patchSize) => startOf({ name: "vit_small_patch16_224", patchSize });

test("the rate and the size suit the starting model", () => {
  const chosen = (start, overrides = {}) => {
    const { recipe } = designModel({ ...ROBUST, ...overrides }, overrides, start);
    return [recipe.lr, recipe.imageSize];
  };
  assert.equal(chosen(startOf({ name: "resnet50" })), [2e-3, 112]);
  assert.equal(chosen(vit(14)), [5e-5, 112]);
  assert.equal(chosen(vit(12)), [5e-5, 108]);
  assert.equal(chosen(vit(32)), [5e-5, 224]);
  assert.equal(chosen(vit(16), { freeze: "backbone", imageSize: 64 }), [2e-3, 64]);
});

test("a rate that the user gives is kept, and a run's recipe gives the same run again", async () => {
  const recipeFor = async (options) => (await readDesign({ init: TINY_VIT, ...options })).recipe;
  assert.is((await recipeFor({ recipe: "robust", lr: 0.003 })).lr, 0.003);
  assert.is((await recipeFor({ recipe: { base: "robust", lr: 0.003 } })).lr, 0.003);
  const first = await recipeFor({ recipe: "robust" });
  assert.is(first.lr, 5e-5);
  assert.equal(await recipeFor({ recipe: { ...first, run: {} } }), first);
});

test("a model that was standardised stays so in further training, unless the user says not", () => {
  const start = startOf({ name: "resnet18" }, { standardise: { mean: 0.5, std: 0.2 } });
  const standardOf = (...given) => designModel(...given).preprocessing.standardise;
  assert.equal(standardOf(ROBUST, {}), STANDARD);
  assert.is(standardOf(RECIPES.get("small"), {}), undefined);
  assert.equal(standardOf(RECIPES.get("small"), {}, start), start.preprocessing.standardise);
  assert.is(standardOf({ ...ROBUST, standardise: false }, { standardise: false }, start), undefined);
});

test("a saved model keeps whether it standardises", async () => {
  const model = await readModel(TINY_VIT);
  for (const standardise of [undefined, STANDARD]) {
    const files = encodeModel({ ...model, preprocessing: { ...model.preprocessing, standardise } });
    const { preprocessing } = await decodeModel(async (name) => files.get(name), "saved");
    assert.equal(preprocessing.standardise, standardise);
  }
});

function examplesUnder(changes, epochs = 60) {
  const plan = {
    recipe: { ...ROBUST, ...changes },
    splits: { train: [{ paired: {} }] },
    dataset: { picture: async () => ({ width: 40, height: 30 }) },
  };
  return Promise.all(Array.from({ length: epochs }, (_, epoch) => exampleOf(plan, 0, epoch)));
}
const orientationOf = ({ flip, turns = 0 }) => `${flip} ${turns}`;

test("jitter is fresh in each epoch and set by the seed, and a pair shares only its orientation", async () => {
  const examples = await examplesUnder({ sharedCrop: false });
  assert.equal(await examplesUnder({ sharedCrop: false }), examples);
  assert.not.equal((await examplesUnder({ seed: 1 }))[0].image.jitter, examples[0].image.jitter);
  assert.is(new Set(examples.map(({ image }) => image.jitter.hueDegrees)).size, examples.length);
  assert.is(new Set(examples.map(({ image }) => orientationOf(image))).size, 8);
  for (const { image, paired } of examples) {
    assert.is(orientationOf(paired), orientationOf(image));
    assert.not.equal(paired.jitter, image.jitter);
  }
});

test("each kind can be left out, and the others are drawn as before", async () => {
  const all = await examplesUnder({});
  const unchanged = {
    orientation: {},
    colour: { hueDegrees: 0, saturation: 1 },
    focus: { blur: 0, detail: 1 },
    exposure: { gamma: 1 },
  };
  for (const [kind, settings] of Object.entries(unchanged)) {
    const examples = await examplesUnder({ jitter: ROBUST.jitter.filter((each) => each !== kind) });
    for (const [epoch, { image }] of examples.entries()) {
      assert.equal(image.jitter, { ...all[epoch].image.jitter, ...settings });
      assert.is(
        orientationOf(image),
        orientationOf(kind === "orientation" ? { flip: false } : all[epoch].image),
      );
    }
  }
});

test("stain draws every hue but mostly near ones, and defocus blurs more than focus", () => {
  const random = new Random("wide jitter");
  const drawn = Array.from({ length: 4000 }, () => drawJitter(["stain", "defocus"], random));
  const turns = drawn.map(({ hueDegrees }) => hueDegrees).sort((a, b) => a - b);
  expectClose(
    [0, 1000, 3000, 3999].map((at) => turns[at] / 180),
    [-1, -0.25, 0.25, 1],
    0.04,
    "the hues",
  );
  expectClose([112 * Math.max(...drawn.map(({ blur }) => blur))], [4], 0.01, "the widest blur");
});

test("without random crops there is no jitter, and asking for both is refused", async () => {
  const options = { recipe: "robust", init: "none", augment: "none" };
  assert.equal((await readDesign(options)).recipe.jitter, []);
  assert.match(await failureOf(() => readDesign({ ...options, jitter: ["focus"] })), "‹augment: crop›");
});

test("one cycle rises through the warm-up, and then falls at every step", () => {
  const recipe = parseRecipe({ base: "robust", lr: 1, epochs: 3, warmupEpochs: 1 }, "recipe");
  const rates = [0, 1, 2].flatMap((epoch) => [0, 1].map((step) => learningRateAt(recipe, epoch, step, 2)));
  expectClose(rates, [0.5, 1, 1, 0.85355, 0.5, 0.14645], 1e-5);
});

test.run();
