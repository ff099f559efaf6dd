import { z } from "zod";
import { InputError } from "../errors.js";

const FORMAT = 1;

const count = z.int().positive();
const fraction = z.number().min(0).lt(1);
const range = (bound: z.ZodNumber): z.ZodType<[number, number]> =>
  z.tuple([bound, bound]).refine(([low, high]) => low <= high, "must be [low, high]");

const recipeSchema = z.strictObject({
  format: z.literal(FORMAT, `must be ${FORMAT}; a higher one needs a newer lumengrad`),
  /** timm's name, and whatever differs from it. */
  architecture: z.strictObject({
    name: z.string(),
    patchSize: count.optional(),
    width: count.optional(),
    depth: count.optional(),
    heads: count.optional(),
    mlpWidth: count.optional(),
  }),
  imageSize: count.max(4096),
  init: z.string().min(1),
  freeze: z.union(
    [z.enum(["none", "backbone"]), z.int().min(0)],
    "must be none, backbone or a number of blocks",
  ),

  optimizer: z.enum(["sgd", "adamw"]),
  lr: z.number().min(0),
  momentum: fraction,
  weightDecay: z.number().min(0),
  epochs: count,
  warmupEpochs: z.number().min(0),
  batch: count,
  classWeights: z.union(
    [z.enum(["none", "balanced"]), z.record(z.string(), z.number().min(0))],
    'must be "none", "balanced" or a weight for each class name',
  ),
  seed: z.int().min(0).max(0xffffffff),
  precision: z.enum(["auto", "f32", "mixed"]),

  augment: z.enum(["crop", "none"]),
  cropArea: range(z.number().positive().max(1)),
  cropRatio: range(z.number().positive()),
  flip: z.boolean(),
  sharedCrop: z.boolean(),
  validation: fraction,
  test: fraction,

  modality: z.enum(["image", "paired"]),
  alignment: z.enum(["none", "global", "full"]),
  alignedBlocks: z.array(z.int()).min(1),
  localWeight: z.number().min(0),
  samAsPrinted: z.boolean(),
  samDropout: fraction,
});

/** Everything that defines a run, apart from its data. docs/training.md explains each field. */
export type Recipe = z.infer<typeof recipeSchema>;

const CPC_TRANS: Recipe = {
  format: FORMAT,
  architecture: { name: "vit_small_patch16_224" },
  imageSize: 224,
  init: "hf:timm/vit_small_patch16_224.augreg_in21k",
  freeze: "none",
  optimizer: "sgd",
  lr: 1e-3,
  momentum: 0.9,
  weightDecay: 5e-5,
  epochs: 500,
  warmupEpochs: 0,
  batch: 16,
  classWeights: "none",
  seed: 0,
  precision: "auto",
  augment: "crop",
  cropArea: [0.08, 1],
  cropRatio: [3 / 4, 4 / 3],
  flip: true,
  sharedCrop: true,
  validation: 0.15,
  test: 0,
  modality: "image",
  alignment: "full",
  alignedBlocks: [-1],
  localWeight: 0.3,
  samAsPrinted: false,
  samDropout: 0.1,
};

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

export const RECIPES: ReadonlyMap<string, Recipe> = new Map([
  ["cpc-trans", CPC_TRANS],
  ["small", SMALL],
]);

/** A recipe file: changes to its `base`, which is cpc-trans unless it names another. */
export function parseRecipe(json: unknown, file: string): Recipe {
  if (!(json instanceof Object) || Array.isArray(json))
    throw new InputError(`${file} must hold one JSON object.`);
  const { base = "cpc-trans", ...changes } = json as Record<string, unknown>;
  const recipe = RECIPES.get(base as string);
  if (!recipe) throw new InputError(`${file}: "base" must be ${[...RECIPES.keys()].join(" or ")}.`);
  // A run's recipe.json also records the run, and serves as a recipe all the same.
  delete changes.run;
  return amendRecipe(recipe, changes, (field) => (field ? `${file}: "${field}"` : file));
}

/** Applies changes, and lists all that are invalid under the names that the user gave them by. */
export function amendRecipe(recipe: Recipe, changes: object, nameOf: (field: string) => string): Recipe {
  const result = recipeSchema.safeParse({ ...recipe, ...changes });
  if (result.success) return result.data;
  throw new InputError(
    result.error.issues.map(({ path, message }) => `${nameOf(path.join("."))}: ${message}.`).join("\n"),
  );
}

/** A cosine from the full rate down to a hundredth of it, stepped each epoch, after a linear warm-up. */
export function learningRateAt(recipe: Recipe, epoch: number, step: number, stepsPerEpoch: number): number {
  const cosine = 0.01 + (0.99 * (1 + Math.cos((Math.PI * epoch) / recipe.epochs))) / 2;
  const warmth = (epoch * stepsPerEpoch + step + 1) / (recipe.warmupEpochs * stepsPerEpoch);
  return recipe.lr * cosine * Math.min(1, warmth);
}
