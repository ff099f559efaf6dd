import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { designModel } from "#dist/train/design.js";
import { checkModelSize } from "#dist/train/limits.js";
import { parseRecipe, RECIPES } from "#dist/train/named-recipes.js";
import { learningRateAt } from "#dist/train/schedule.js";
import { refusal } from "../data/support.js";

const seeded = { seed: 1, numRuns: 1000 };
const small = RECIPES.get("small");

function design(json) {
  const designed = designModel(parseRecipe(json, "r.json"), {});
  checkModelSize(designed, 2);
  return designed;
}

/** A recipe is refused with a message, or is one that can be recorded, read back and scheduled. */
function expectVerdict(json) {
  let recipe;
  try {
    ({ recipe } = design(json));
  } catch (error) {
    assert.is(error.name, "InputError", error.stack);
    return assert.not.match(error.message, /\[object |NaN/);
  }
  assert.is(JSON.stringify(design(JSON.parse(JSON.stringify(recipe))).recipe), JSON.stringify(recipe));
  assert.ok(Number.isFinite(learningRateAt(recipe, 0, 0, 1)));
}

const extremes = fc.constantFrom(
  0,
  -1,
  0.5,
  1,
  3,
  64,
  4096,
  1e6,
  2 ** 32,
  2 ** 53 - 1,
  1e308,
  "",
  "1",
  "constructor",
  null,
);
const value = fc.oneof(extremes, fc.array(extremes, { maxLength: 3 }), fc.jsonValue({ maxDepth: 2 }));
const changesTo = (...fields) => fc.dictionary(fc.constantFrom(...fields), value, { minKeys: 1, maxKeys: 2 });
const name = fc.constantFrom("vit_tiny_patch16_224", "resnet18", "hybrid", "ensemble", "toString");

const DAMAGE = {
  "any JSON": fc.jsonValue(),
  "a recipe with fields replaced": changesTo("base", "__proto__", ...Object.keys(small)).map((changes) => ({
    base: "small",
    ...changes,
  })),
  "a recipe with an odd architecture": fc
    .tuple(name, changesTo("backbones", ...Object.keys(small.architecture)))
    .map(([name, changes]) => ({ base: "small", architecture: { name, ...changes } })),
};
for (const [kind, json] of Object.entries(DAMAGE))
  test(`${kind} gives a usable recipe or a clear refusal`, () =>
    fc.assert(fc.property(json, expectVerdict), seeded));

const withArchitecture = (architecture, changes) => () => design({ base: "small", architecture, ...changes });

test("a model too large to save is refused, and the largest in common use is not", async () => {
  const large = { name: "vit_large_patch16_224" };
  assert.is(withArchitecture(large, { imageSize: 384 })().architecture.depth, 24);
  assert.match(
    await refusal(withArchitecture({ ...large, depth: 1e9 })),
    /1000000000 blocks, over the limit of 1024/,
  );
  assert.match(await refusal(withArchitecture({ name: "vit_huge_patch14_224" })), /631 million weights/);
  assert.match(await refusal(withArchitecture({ ...large, depth: 32 })), /4.8 GB, over the limit of 4.2 GB/);
  assert.is(withArchitecture({ ...large, depth: 32 }, { freeze: 16 })().architecture.depth, 32);
});

test.run();
