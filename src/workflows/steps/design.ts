// From the options that choose a recipe, to the model that a run will train.
import { z } from "zod";
import { InputError, option } from "../../errors.js";
import { preprocessingOf } from "../../evaluate/classifier.js";
import { asBackbone } from "../../models/custom/custom.js";
import { parseArchitecture } from "../../models/families.js";
import { decodeJson } from "../../models/io/json.js";
import { fitToArchitecture, gatherStart, type Start } from "../../models/start.js";
import { Module } from "../../nn/module.js";
import { asChanges } from "../../options.js";
import { dataNeeds, designModel, type Design } from "../../train/design.js";
import { amendRecipe, parseRecipe, RECIPES, recipeSchema, type Recipe } from "../../train/recipe.js";
import type { DataNeeds } from "./data.js";
import type { Job } from "./job.js";

export const DEFAULT_RECIPE: string = "cpc-trans";

const overridesSchema = z.object(
  asChanges(recipeSchema.omit({ format: true, architecture: true, extendedFrom: true }).shape),
);

/** A recipe, and any of its fields to override. */
export const recipeOptions = {
  recipe: z
    .union([z.string(), z.record(z.string(), z.unknown())], "must be a name, a file or an object")
    .default(DEFAULT_RECIPE)
    .meta({ value: "name|file", help: `${[...RECIPES.keys()].join(", ")}, or a JSON file` }),
  arch: z.string().optional().meta({
    section: "Model",
    value: "name",
    help: "a ViT or a CNN by timm's name, ensemble, hybrid, or hybrid:CNN+CNN",
  }),
  /** A network of one's own, in place of `arch`. The job adds the head. */
  backbone: z.instanceof(Module, { error: "must be a Module" }).optional(),
  ...overridesSchema.shape,
};

export type RecipeRequest = z.output<z.ZodObject<typeof recipeOptions>>;

/** Work that has begun goes on with its own recipe, unless the request names another. Its other options still apply. */
export function onRecipeOf<Request extends RecipeRequest>(
  request: Request,
  begun?: Recipe | string,
): Request {
  if (!begun || request.recipe !== DEFAULT_RECIPE) return request;
  return {
    ...request,
    recipe: typeof begun === "string" ? begun : { ...begun, extendedFrom: undefined, run: {} },
  };
}

/** With `onMissingStart`, the recipe's own starting model is optional. */
export async function readDesign(
  job: Job,
  request: RecipeRequest,
  onMissingStart?: (error: Error) => void,
): Promise<Design> {
  const { recipe, overrides } = await readRecipe(job, request);
  let start: Start | undefined;
  try {
    start = await gatherStart(recipe, overrides, (reference) => job.readModel(reference));
  } catch (error) {
    if (!onMissingStart || overrides.init || !(error instanceof InputError)) throw error;
    onMissingStart(error);
  }
  return designModel({ ...recipe, init: start?.init ?? recipe.init }, overrides, start?.model);
}

export function needsOf(design: Design): DataNeeds {
  return { ...dataNeeds(design.recipe), preprocessing: preprocessingOf(design) };
}

async function readRecipe(
  job: Job,
  request: RecipeRequest,
): Promise<{ recipe: Recipe; overrides: Partial<Recipe> }> {
  const { base, ofRun } = await readBase(job, request.recipe);
  const overrides: Partial<Recipe> = overridesSchema.parse(request);
  // A run's recipe holds the preprocessing that it really used, which may not be its starting model's.
  if (ofRun) {
    overrides.imageSize ??= base.imageSize;
    overrides.standardise ??= base.standardise;
  }
  if (request.arch !== undefined) overrides.architecture = parseArchitecture(request.arch);
  if (request.backbone) {
    if (request.arch !== undefined)
      throw new InputError(`Give ${option("backbone")} or ${option("arch")}, not both.`);
    Object.assign(overrides, asBackbone(request.backbone), { init: overrides.init ?? "none" });
  }
  const recipe = amendRecipe(base, overrides, (field) => option(field));
  return { recipe: fitToArchitecture(recipe, base, overrides), overrides };
}

async function readBase(
  job: Job,
  recipe: RecipeRequest["recipe"],
): Promise<{ base: Recipe; ofRun: boolean }> {
  if (typeof recipe !== "string")
    return { base: parseRecipe(recipe, option("recipe")), ofRun: "run" in recipe };
  const named = RECIPES.get(recipe);
  if (named) return { base: named, ofRun: false };
  const bytes = await job.platform.files.read(recipe).catch((cause: Error) => {
    const names = [...RECIPES.keys()].join(", ");
    throw new InputError(
      `${option("recipe", recipe)} is neither one of ${names} nor a file that can be read: ${cause.message}`,
      { cause },
    );
  });
  const json = decodeJson(bytes, recipe);
  return { base: parseRecipe(json, recipe), ofRun: "run" in (json as object) };
}
