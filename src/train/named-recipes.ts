// The recipes that have names, and the files that change one.
import { InputError } from "../errors.js";
import { amendRecipe, RECIPE_FORMAT, recipeSchema, type Recipe } from "./recipe.js";

/** The fields' defaults are this recipe's. */
const CPC_TRANS: Recipe = recipeSchema.parse({
  format: RECIPE_FORMAT,
  architecture: { name: "vit_small_patch16_224" },
  init: "hf:timm/vit_small_patch16_224.augreg_in21k",
});

const SMALL: Recipe = {
  ...CPC_TRANS,
  architecture: { name: "vit_tiny_patch16_224", patchSize: 8, width: 96, depth: 4, heads: 3, mlpWidth: 384 },
  imageSize: 64,
  init: "none",
  optimizer: "adamw",
  lr: 5e-4,
  weightDecay: 0.05,
  epochs: 15,
  batch: 32,
  cropArea: [0.5, 1],
};

const CERVICAL_HYBRID: Recipe = {
  ...CPC_TRANS,
  architecture: { name: "hybrid", backbones: ["densenet201", "inception_resnet_v2"] },
  imageSize: 256,
  wholeImage: true,
  init: "pretrained",
  freezeByArchitecture: { legacy_xception: 10 },
  optimizer: "adamw",
  schedule: "constant",
  weightDecay: 0,
  clip: 0.2,
  epochs: 100,
  patience: 30,
  augment: "copies",
  validation: 0.1,
  test: 0.1,
  alignment: "none",
};

const ROBUST: Recipe = {
  ...CPC_TRANS,
  architecture: { name: "resnet18" },
  imageSize: 112,
  wholeImage: true,
  init: "pretrained",
  optimizer: "adamw",
  lr: 2e-3,
  schedule: "one-cycle",
  weightDecay: 0.05,
  epochs: 8,
  warmupEpochs: 1,
  batch: 32,
  // So large a box only fits in nearly the picture's own shape, which is the shape that prediction sees.
  cropArea: [0.75, 1],
  cropRatio: [0.4, 2.5],
  flip: false,
  validation: 0.1,
  standardise: true,
  jitter: ["orientation", "colour", "focus", "exposure"],
  labelSmoothing: 0.1,
  resizeStart: true,
  autoLr: true,
};

export const RECIPES: ReadonlyMap<string, Recipe> = new Map([
  ["cpc-trans", CPC_TRANS],
  ["small", SMALL],
  ["cervical-hybrid", CERVICAL_HYBRID],
  ["robust", ROBUST],
]);

/** A recipe file: changes to its `base`, which is cpc-trans unless it names another. */
export function parseRecipe(json: unknown, file: string): Recipe {
  if (!(json instanceof Object) || Array.isArray(json))
    throw new InputError(`${file} must hold one JSON object.`);
  const { base = "cpc-trans", ...changes } = json as Record<string, unknown>;
  const recipe = RECIPES.get(base as string);
  if (!recipe) throw new InputError(`${file}: "base" must be ${[...RECIPES.keys()].join(" or ")}, or auto.`);
  // A run's recipe.json also records the run, and serves as a recipe all the same.
  delete changes.run;
  return amendRecipe(recipe, changes, (field) => (field ? `${file}: "${field}"` : file));
}
