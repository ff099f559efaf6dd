// What defines a run, and how it may be changed.
import { z } from "zod";
import { JITTER_KINDS } from "../data/augment/jitter.js";
import { InputError } from "../errors.js";
import { POOLINGS } from "../models/pooling.js";
import { layerListSchema } from "../models/custom/layer-schema.js";
import { plainIssue } from "../plain-issues.js";
import { POOLED_SETTINGS } from "./bags/pooled-recipe.js";
import { customObjectiveSchema } from "./objectives/custom.js";
import { OBJECTIVES } from "./objectives/index.js";

/** Each format has only added fields, so one schema reads them all. */
export const RECIPE_FORMAT: number = 2;

const count = z.int().positive();
const fraction = z.number().min(0).lt(1);
const range = (bound: z.ZodNumber): z.ZodType<[number, number]> =>
  z.tuple([bound, bound]).refine(([low, high]) => low <= high, "must be [low, high]");

/** Each field that has help is also an option of `check`, `train` and `study`. */
export const recipeSchema = z.strictObject({
  format: z
    .int()
    .min(1)
    .max(RECIPE_FORMAT, `must be at most ${RECIPE_FORMAT}; a higher one needs a newer lumengrad`),
  /** timm's name and whatever differs from it, or `ensemble` or `hybrid` and their backbones. */
  architecture: z.strictObject({
    name: z.string(),
    backbones: z.array(z.string()).min(1).optional(),
    patchSize: count.optional(),
    width: count.optional(),
    depth: count.optional(),
    heads: count.optional(),
    mlpWidth: count.optional(),
    layers: layerListSchema.optional(),
  }),
  imageSize: count
    .max(4096)
    .default(224)
    .meta({ section: "Model", value: "pixels", help: "the side of the network's input" }),
  wholeImage: z.boolean().default(false).meta({
    section: "Model",
    help: "predict from the whole image, resized to a square",
    helpOff: "predict from the image's centre",
  }),
  clahe: z.number().min(0).max(256).default(0).meta({
    section: "Model",
    value: "limit",
    help: "equalise every image with CLAHE, at this clip limit; 0 does not",
  }),
  init: z
    .union(
      [z.string().min(1), z.array(z.string().min(1)).min(1)],
      "must be a model, a list of models, pretrained or none",
    )
    .default("none")
    .meta({
      value: "model",
      help: "the starting model: a folder, a file of weights, hf:OWNER/NAME, pretrained or none; one for each backbone",
    }),
  freeze: z
    .union([z.enum(["none", "backbone"]), z.int().min(0)], "must be none, backbone or a number of blocks")
    .default("none")
    .meta({
      section: "Model",
      value: "part",
      help: "what stays as it started: backbone, a number of leading blocks, or none",
    }),
  lora: z.int().min(0).max(256).default(0).meta({
    section: "Model",
    value: "rank",
    help: "train low-rank adapters of a ViT's attention in place of its weights, and merge them when it is saved; 0 does not",
  }),
  freezeByArchitecture: z.record(z.string(), z.int().min(0)).default({}).meta({
    section: "Model",
    value: "name=n",
    help: "the blocks to freeze in a pretrained model of that name, unless a part to freeze is given",
  }),

  pool: z
    .enum(["auto", ...POOLINGS])
    .optional()
    .meta({
      section: "Cases",
      value: "head",
      help: "answer for each patient, from all their cells, frames or tiles; rows that name folders or slides imply auto",
    }),

  optimizer: z
    .enum(["sgd", "adamw"])
    .default("sgd")
    .meta({ section: "Training", value: "kind", help: "as in PyTorch" }),
  lr: z
    .number()
    .min(0)
    .default(1e-3)
    .meta({ section: "Training", value: "rate", help: "the highest learning rate" }),
  schedule: z
    .enum(["cosine", "constant", "one-cycle"])
    .default("cosine")
    .meta({ section: "Training", value: "kind", help: "how the learning rate falls" }),
  momentum: fraction
    .default(0.9)
    .meta({ section: "Training", value: "share", help: "SGD's momentum, or AdamW's β₁" }),
  weightDecay: z
    .number()
    .min(0)
    .default(5e-5)
    .meta({ section: "Training", value: "rate", help: "on every trained parameter" }),
  clip: z.number().min(0).default(0).meta({
    section: "Training",
    value: "limit",
    help: "clip each element of the gradient to ± this; 0 does not",
  }),
  epochs: count.default(500).meta({ value: "n", help: "passes over the data" }),
  /** Whether the run ends by fitting a temperature to its validation groups. A run that has begun keeps its own. */
  calibrate: z.boolean().default(true),
  /** Shorter lengths whose schedules the learning rate follows first, each up to its end. */
  extendedFrom: z.array(count).optional(),
  patience: z.int().min(0).default(0).meta({
    section: "Training",
    value: "n",
    help: "stop after this many epochs with no better validation loss; 0 never does",
  }),
  keep: z.enum(["best", "last"]).default("best").meta({
    section: "Training",
    value: "epoch",
    help: "the epoch of the lowest validation loss, or the last; with a patience, always the best",
  }),
  warmupEpochs: z
    .number()
    .min(0)
    .default(0)
    .meta({ section: "Training", value: "n", help: "epochs over which the learning rate rises" }),
  batch: count.default(16).meta({ section: "Training", value: "n", help: "samples in a step" }),
  classWeights: z
    .union(
      [z.enum(["none", "balanced"]), z.record(z.string(), z.number().min(0))],
      'must be "none", "balanced" or a weight for each class name',
    )
    .default("none")
    .meta({
      section: "Training",
      value: "kind",
      help: "none or balanced; a recipe file may give a weight for each class",
    }),
  seed: z
    .int()
    .min(0)
    .max(0xffffffff)
    .default(0)
    .meta({ section: "Training", value: "n", help: "for new weights, splits, order, crops and dropout" }),
  precision: z
    .enum(["auto", "f32", "mixed"])
    .default("auto")
    .meta({ section: "Device", value: "kind", help: "f32, or f16 with f32 sums" }),

  augment: z.enum(["crop", "copies", "none"]).default("crop").meta({
    section: "Augmentation",
    value: "kind",
    help: "train on random crops, on six fixed copies of each image, or on the image as prediction sees it",
  }),
  cropArea: range(z.number().positive().max(1))
    .default([0.08, 1])
    .meta({ section: "Augmentation", value: "low,high", help: "a random crop's share of the image" }),
  cropRatio: range(z.number().positive())
    .default([3 / 4, 4 / 3])
    .meta({ section: "Augmentation", value: "low,high", help: "a random crop's width over its height" }),
  flip: z.boolean().default(true).meta({
    section: "Augmentation",
    help: "mirror half of the random crops",
    helpOff: "do not mirror them",
  }),
  sharedCrop: z.boolean().default(true).meta({
    section: "Paired images",
    helpOff: "crop and flip the two images of a pair apart, as the paper's code does",
  }),
  validation: fraction.default(0.15).meta({
    section: "Training",
    value: "fraction",
    help: "groups held out to choose the epoch; 0 keeps the last",
  }),
  test: fraction.default(0).meta({ value: "fraction", help: "groups held out and scored once, at the end" }),

  modality: z
    .enum(["image", "paired"])
    .default("image")
    .meta({ section: "Paired images", value: "column", help: "which image of each sample to use" }),
  alignment: z
    .enum(Object.keys(OBJECTIVES))
    .default("full")
    .meta({ section: "Paired images", value: "kind", help: "the objective" }),
  /** A program's own loss, in place of `alignment`. */
  objective: customObjectiveSchema.optional(),
  alignedBlocks: z.array(z.int()).min(1).default([-1]).meta({
    section: "Paired images",
    value: "a,b",
    help: "the blocks whose tokens are aligned; -1 is the last",
  }),
  localWeight: z
    .number()
    .min(0)
    .default(0.3)
    .meta({ section: "Paired images", value: "weight", help: "the weight of the local loss" }),
  samAsPrinted: z.boolean().default(false).meta({
    section: "Paired images",
    help: "response maps as the paper's Eq. 4 has them: one head, no scale, no dropout",
  }),
  samDropout: fraction
    .default(0.1)
    .meta({ section: "Paired images", value: "rate", help: "dropout in the response maps" }),
  encoderDropout: fraction
    .default(0.01)
    .meta({ section: "Training", value: "rate", help: "dropout in the hybrid's encoder" }),
  headDropout: fraction
    .default(0.5)
    .meta({ section: "Training", value: "rate", help: "dropout in the hybrid's head" }),

  standardise: z.boolean().default(false).meta({
    section: "Model",
    help: "bring each image's colours to one mean and spread, in prediction too",
    helpOff: "leave each image's colours as they are",
  }),
  jitter: z
    .array(z.enum(JITTER_KINDS))
    .default([])
    .meta({ section: "Augmentation", value: "a,b", help: "what changes afresh in each crop, or none" }),
  labelSmoothing: fraction
    .default(0)
    .meta({ section: "Training", value: "share", help: "of each target, spread over all classes" }),
  resizeStart: z
    .boolean()
    .default(false)
    .meta({ section: "Model", help: "bring a starting model to the recipe's image size, or near it" }),
  autoLr: z.boolean().default(false).meta({
    section: "Training",
    help: "train a starting model at the rate that suits its kind, unless a rate is given",
  }),
});

/** Everything that defines a run, apart from its data. */
export type Recipe = z.infer<typeof recipeSchema>;

/** Applies changes, and lists all that are invalid under the names that the user gave them by. */
export function amendRecipe(recipe: Recipe, changes: object, nameOf: (field: string) => string): Recipe {
  const becomesPooled = "pool" in changes && changes.pool !== undefined && !recipe.pool;
  const implied = { ...(becomesPooled && POOLED_SETTINGS), ...("lr" in changes && { autoLr: false }) };
  const result = recipeSchema.safeParse({ ...recipe, ...implied, ...changes }, { error: plainIssue });
  if (result.success) return result.data;
  throw new InputError(
    result.error.issues.map(({ path, message }) => `${nameOf(path.join("."))}: ${message}.`).join("\n"),
  );
}

/** A line for each setting that differs. A starting model may move, so it is known by its weights and not by `init`. */
export function settingChanges(before: object, now: object): string[] {
  const [was, is] = [before, now].map((settings): Record<string, unknown> => ({ ...settings }));
  return Object.keys({ ...was, ...is })
    .filter((name) => !["init", "format", "calibrate"].includes(name))
    .map((name) => [name, ...[was, is].map((settings) => JSON.stringify(settings[name]) ?? "not set")])
    .filter(([, old, current]) => old !== current)
    .map(([name, old, current]) =>
      old.length + current.length > 400 ? `${name} was another` : `${name} was ${old}, and is now ${current}`,
    );
}

/** Whether the validation loss says which epoch's model is kept. If not, the last one's is. */
export function choosesEpoch({ validation, keep, patience }: Recipe): boolean {
  return validation !== 0 && (keep !== "last" || patience > 0);
}
