import { z } from "zod";
import { JITTER_KINDS } from "../data/augment/jitter.js";
import { InputError } from "../errors.js";
import { plainIssue } from "../plain-issues.js";
import { OBJECTIVES } from "./objectives/index.js";

const FORMAT = 1;

const count = z.int().positive();
const fraction = z.number().min(0).lt(1);
const range = (bound: z.ZodNumber): z.ZodType<[number, number]> =>
  z.tuple([bound, bound]).refine(([low, high]) => low <= high, "must be [low, high]");

export const recipeSchema = z.strictObject({
  format: z.literal(FORMAT, `must be ${FORMAT}; a higher one needs a newer lumengrad`),
  /** timm's name and whatever differs from it, or `ensemble` or `hybrid` and their backbones. */
  architecture: z.strictObject({
    name: z.string(),
    backbones: z.array(z.string()).min(1).optional(),
    patchSize: count.optional(),
    width: count.optional(),
    depth: count.optional(),
    heads: count.optional(),
    mlpWidth: count.optional(),
  }),
  imageSize: count.max(4096),
  wholeImage: z.boolean(),
  clahe: z.number().min(0).max(256),
  init: z.union(
    [z.string().min(1), z.array(z.string().min(1)).min(1)],
    "must be a model, a list of models, pretrained or none",
  ),
  freeze: z.union(
    [z.enum(["none", "backbone"]), z.int().min(0)],
    "must be none, backbone or a number of blocks",
  ),
  freezeByArchitecture: z.record(z.string(), z.int().min(0)),

  optimizer: z.enum(["sgd", "adamw"]),
  lr: z.number().min(0),
  schedule: z.enum(["cosine", "constant", "one-cycle"]),
  momentum: fraction,
  weightDecay: z.number().min(0),
  clip: z.number().min(0),
  epochs: count,
  patience: z.int().min(0),
  warmupEpochs: z.number().min(0),
  batch: count,
  classWeights: z.union(
    [z.enum(["none", "balanced"]), z.record(z.string(), z.number().min(0))],
    'must be "none", "balanced" or a weight for each class name',
  ),
  seed: z.int().min(0).max(0xffffffff),
  precision: z.enum(["auto", "f32", "mixed"]),

  augment: z.enum(["crop", "copies", "none"]),
  cropArea: range(z.number().positive().max(1)),
  cropRatio: range(z.number().positive()),
  flip: z.boolean(),
  sharedCrop: z.boolean(),
  validation: fraction,
  test: fraction,

  modality: z.enum(["image", "paired"]),
  alignment: z.enum(Object.keys(OBJECTIVES)),
  alignedBlocks: z.array(z.int()).min(1),
  localWeight: z.number().min(0),
  samAsPrinted: z.boolean(),
  samDropout: fraction,
  encoderDropout: fraction,
  headDropout: fraction,

  standardise: z.boolean(),
  jitter: z.array(z.enum(JITTER_KINDS)),
  labelSmoothing: fraction,
  /** Whether a starting model is brought to `imageSize`, or near it, and does not keep its own. */
  resizeStart: z.boolean(),
  /** Whether a starting model trains at the rate that suits its kind. Setting `lr` turns this off. */
  autoLr: z.boolean(),
});

/** Everything that defines a run, apart from its data. docs/training.md explains each field. */
export type Recipe = z.infer<typeof recipeSchema>;

const CPC_TRANS: Recipe = {
  format: FORMAT,
  architecture: { name: "vit_small_patch16_224" },
  imageSize: 224,
  wholeImage: false,
  clahe: 0,
  init: "hf:timm/vit_small_patch16_224.augreg_in21k",
  freeze: "none",
  freezeByArchitecture: {},
  optimizer: "sgd",
  lr: 1e-3,
  schedule: "cosine",
  momentum: 0.9,
  weightDecay: 5e-5,
  clip: 0,
  epochs: 500,
  patience: 0,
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
  encoderDropout: 0.01,
  headDropout: 0.5,
  standardise: false,
  jitter: [],
  labelSmoothing: 0,
  resizeStart: false,
  autoLr: false,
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
  jitter: [...JITTER_KINDS],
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
  if (!recipe) throw new InputError(`${file}: "base" must be ${[...RECIPES.keys()].join(" or ")}.`);
  // A run's recipe.json also records the run, and serves as a recipe all the same.
  delete changes.run;
  return amendRecipe(recipe, changes, (field) => (field ? `${file}: "${field}"` : file));
}

/** Applies changes, and lists all that are invalid under the names that the user gave them by. */
export function amendRecipe(recipe: Recipe, changes: object, nameOf: (field: string) => string): Recipe {
  const implied = "lr" in changes && { autoLr: false };
  const result = recipeSchema.safeParse({ ...recipe, ...implied, ...changes }, { error: plainIssue });
  if (result.success) return result.data;
  throw new InputError(
    result.error.issues.map(({ path, message }) => `${nameOf(path.join("."))}: ${message}.`).join("\n"),
  );
}

/** How much of the full rate is left. `epoch` is whole, and `elapsed` counts the epoch's steps so far too. */
const DECAYS: Record<Recipe["schedule"], (recipe: Recipe, epoch: number, elapsed: number) => number> = {
  constant: () => 1,
  cosine: ({ epochs }, epoch) => 0.01 + (0.99 * (1 + Math.cos((Math.PI * epoch) / epochs))) / 2,
  "one-cycle": ({ epochs, warmupEpochs }, _, elapsed) =>
    elapsed <= warmupEpochs
      ? 1
      : (1 + Math.cos((Math.PI * (elapsed - warmupEpochs)) / (epochs - warmupEpochs))) / 2,
};

/** The schedule's rate, under a linear warm-up. */
export function learningRateAt(recipe: Recipe, epoch: number, step: number, stepsPerEpoch: number): number {
  const decay = DECAYS[recipe.schedule](recipe, epoch, epoch + step / stepsPerEpoch);
  const warmth = (epoch * stepsPerEpoch + step + 1) / (recipe.warmupEpochs * stepsPerEpoch);
  return recipe.lr * decay * Math.min(1, warmth);
}
