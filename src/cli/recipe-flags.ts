import { readFile } from "node:fs/promises";
import { InvalidArgumentError, type Command } from "commander";
import type { ColumnNames } from "../data/tables/columns.js";
import { InputError } from "../errors.js";
import { framingOf } from "../evaluate/classifier.js";
import type { Choice } from "../gpu/tuning.js";
import { decodeJson } from "../models/io/json.js";
import { isEnsemble } from "../models/stored.js";
import type { DataOptions } from "../node/datasets.js";
import { architectureOf, isViT, parseArchitecture } from "../train/architecture.js";
import { dataNeeds, designModel, type Design } from "../train/design.js";
import { amendRecipe, parseRecipe, RECIPES, type Recipe } from "../train/recipe.js";
import { gatherStart, type Start } from "../train/start.js";
import { fetchModel, withDataFlags, withDeviceFlags } from "./common.js";
import { counting } from "./progress.js";

/** The flags that choose a recipe. Any other flag named as one of its fields changes that field. */
export interface RecipeFlags extends Choice {
  recipe: string;
  arch?: string;
  column?: ColumnNames;
}

export function withRecipeFlags(command: Command): Command {
  return withDeviceFlags(withDataFlags(command))
    .option("--recipe <name|file>", `${[...RECIPES.keys()].join(", ")}, or a JSON file`, "cpc-trans")
    .option("--arch <name>", "a ViT or a CNN by timm's name, ensemble, hybrid, or hybrid:CNN+CNN")
    .option(
      "--init <model>",
      "a folder, hf:OWNER/NAME, pretrained or none; repeat it for several backbones",
      (text: string, earlier?: string | string[]) => (earlier === undefined ? text : [earlier, text].flat()),
    )
    .option("--freeze <part>", "backbone, a number of leading blocks, or none", (text) =>
      /^\d+$/.test(text) ? Number(text) : text,
    )
    .option("--epochs <n>", "passes over the data", number)
    .option(
      "--patience <n>",
      "stop after this many epochs with no better validation loss; 0 never does",
      number,
    )
    .option("--warmup-epochs <n>", "epochs over which the learning rate rises", number)
    .option("--batch <n>", "samples in a step", number)
    .option("--lr <rate>", "the highest learning rate", number)
    .option("--weight-decay <rate>", "on every trained parameter", number)
    .option("--class-weights <kind>", "none or balanced")
    .option("--image-size <pixels>", "the side of the network's input", number)
    .option("--clahe <limit>", "equalise every image with CLAHE, at this clip limit", number)
    .option("--seed <n>", "for new weights, splits, order, crops and dropout", number)
    .option("--augment <kind>", "crop, copies, or none for the evaluation transform")
    .option("--validation <fraction>", "groups held out to choose the epoch; 0 keeps the last", number)
    .option("--test <fraction>", "groups held out and scored once, at the end", number)
    .option("--alignment <kind>", "none, global or full")
    .option("--sam-dropout <rate>", "dropout in the response maps", number);
}

function number(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text)))
    throw new InvalidArgumentError("Write a number, such as 16 or 0.001.");
  return Number(text);
}

/** The model that the flags describe. With `onMissingStart`, the recipe's own starting model is optional. */
export async function readDesign(
  flags: RecipeFlags,
  onMissingStart?: (error: Error) => void,
): Promise<Design> {
  const { recipe, insisted } = await readRecipe(flags);
  let start: Start | undefined;
  try {
    start = await gatherStart(recipe, insisted, fetchModel);
  } catch (error) {
    if (!onMissingStart || insisted.init || !(error instanceof InputError)) throw error;
    onMissingStart(error);
  }
  return designModel({ ...recipe, init: start?.init ?? recipe.init }, insisted, start?.model);
}

/** The recipe with the flags applied, and the fields that the flags set. */
async function readRecipe(flags: RecipeFlags): Promise<{ recipe: Recipe; insisted: Partial<Recipe> }> {
  const named = RECIPES.get(flags.recipe);
  const { base, ofRun } = named ? { base: named, ofRun: false } : await readRecipeFile(flags.recipe);
  const insisted: Partial<Recipe> = Object.fromEntries(
    Object.entries(flags).filter(([field]) => field in base),
  );
  // A run's recipe holds the size that it really used, which may not be its starting model's.
  if (ofRun) insisted.imageSize ??= base.imageSize;
  if (flags.arch !== undefined) insisted.architecture = parseArchitecture(flags.arch);
  const flagOf = (field: string): string =>
    `--${field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  const recipe = amendRecipe(base, insisted, flagOf);
  const { architecture } = recipe;
  if (isEnsemble(architecture.name)) architecture.backbones ??= base.architecture.backbones;
  // A recipe's pretrained ViT is of no use to the CNN that --arch puts in its place.
  if (isViT(base.architecture) && !isViT(architecture) && !insisted.init && base.init !== "none")
    recipe.init = "pretrained";
  // Refuses a bad name before anything is downloaded.
  architectureOf(recipe);
  return { recipe, insisted };
}

async function readRecipeFile(file: string): Promise<{ base: Recipe; ofRun: boolean }> {
  const bytes = await readFile(file).catch((cause: NodeJS.ErrnoException) => {
    const names = [...RECIPES.keys()].join(", ");
    throw new InputError(
      `--recipe ${file} is neither one of ${names} nor a file that can be read (${cause.code}).`,
      { cause },
    );
  });
  const json = decodeJson(bytes, file);
  return { base: parseRecipe(json, file), ofRun: "run" in (json as object) };
}

export function dataOptions(design: Design, flags: RecipeFlags): DataOptions {
  return {
    ...dataNeeds(design.recipe),
    framing: framingOf(design),
    columns: flags.column,
    onProgress: counting("Reading images"),
  };
}
