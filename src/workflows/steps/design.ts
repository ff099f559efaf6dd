// From the options that choose a recipe, to the model that a run will train.
import { z } from "zod";
import { InputError, option } from "../../errors.js";
import { preprocessingOf } from "../../evaluate/classifier.js";
import { asBackbone } from "../../models/custom/custom.js";
import { architectureOf, parseArchitecture } from "../../models/families.js";
import { FEATURES } from "../../models/given-features.js";
import { decodeJson } from "../../models/io/json.js";
import { fitToArchitecture, gatherStart, type Start } from "../../models/start.js";
import { Module } from "../../nn/module.js";
import { asChanges } from "../../options.js";
import { AUTO, autoStart, autoTraining } from "../../train/auto.js";
import { describeAuto } from "../../train/auto-wording.js";
import { dataNeeds, designModel, type Design } from "../../train/design.js";
import { parseRecipe, RECIPES } from "../../train/named-recipes.js";
import { amendRecipe, recipeSchema, type Recipe } from "../../train/recipe.js";
import { caseFactsOf } from "./case-data.js";
import { sourceOf, type DataNeeds } from "./data.js";
import type { Job } from "./job.js";
import { survey, type SurveyRequest } from "./survey.js";

export const DEFAULT_RECIPE: string = AUTO;
/** What `auto` makes its changes to. */
const AUTO_BASE = "robust";
export const RECIPE_NAMES: readonly string[] = [AUTO, ...RECIPES.keys()];

const overridesSchema = z.object(
  asChanges(recipeSchema.omit({ format: true, architecture: true, extendedFrom: true }).shape),
);

/** A recipe, and any of its fields to override. */
export const recipeOptions = {
  recipe: z
    .union([z.string(), z.record(z.string(), z.unknown())], "must be a name, a file or an object")
    .default(DEFAULT_RECIPE)
    .meta({ value: "name|file", help: `${RECIPE_NAMES.join(", ")}, or a JSON file` }),
  sizedFor: z.enum(["cpu", "gpu"]).optional().meta({
    section: "Device",
    value: "kind",
    help: "what the auto recipe is sized for; by default, the adapter in use",
  }),
  arch: z.string().optional().meta({
    section: "Model",
    value: "name",
    help: "a ViT or a CNN by timm's name, ensemble, hybrid, or hybrid:CNN+CNN",
  }),
  /** A network of one's own, in place of `arch`. The job adds the head. */
  backbone: z.instanceof(Module, { error: "must be a Module" }).optional(),
  ...overridesSchema.shape,
};

export type RecipeRequest = z.output<z.ZodObject<typeof recipeOptions>> & SurveyRequest;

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

/** With `onMissingStart`, as in a check, the recipe's own starting model is optional and the data may have faults. */
export async function readDesign(
  job: Job,
  request: RecipeRequest,
  onMissingStart?: (error: Error) => void,
): Promise<Design & Pick<Base, "isAuto">> {
  const { base, overrides, isAuto } = await readRecipe(job, request);
  const overridden = (recipe: Recipe): Recipe =>
    fitToArchitecture(
      amendRecipe(recipe, overrides, (field) => option(field)),
      recipe,
      overrides,
    );
  // This comes before the survey too, so that a bad option is refused at once.
  let recipe = overridden(base);
  const facts = isAuto && (await survey(job, request, recipe, !!onMissingStart));
  if (facts) recipe = overridden({ ...base, ...autoStart(facts, overrides) });

  let start: Start | undefined;
  try {
    start = await gatherStart(recipe, overrides, (reference) => job.readModel(reference));
  } catch (error) {
    if (overrides.init || !(error instanceof InputError)) throw error;
    if (!onMissingStart) throw facts && !overrides.architecture ? withWaysOn(error) : error;
    onMissingStart(error);
  }
  if (facts) {
    const model = start?.model.architecture ?? architectureOf(recipe);
    recipe = overridden({ ...recipe, ...autoTraining(facts, overrides, model) });
  }
  const design = designModel({ ...recipe, init: start?.init ?? recipe.init }, overrides, start?.model);
  if (facts) job.status(describeAuto(facts, design));
  return { ...design, isAuto };
}

/** The user did not name this model, and so does not know which option takes another. */
function withWaysOn(cause: InputError): InputError {
  return new InputError(
    `The auto recipe starts from a pretrained model. ${cause.message}\n` +
      `Give that folder, or any other model, as ${option("init", "FOLDER")}. ` +
      `With ${option("init", "none")} it trains from random weights, which does far worse on a few thousand images.`,
    { cause },
  );
}

export function needsOf(design: Design): DataNeeds {
  return { ...dataNeeds(design.recipe), preprocessing: preprocessingOf(design) };
}

interface Base {
  base: Recipe;
  /** Whether the rule of `auto` is still to be applied to it. */
  isAuto?: boolean;
  /** What a file sets in `auto`, which the rule must leave alone. */
  fixed?: Partial<Recipe>;
  ofRun?: boolean;
}

async function readRecipe(job: Job, request: RecipeRequest): Promise<Base & { overrides: Partial<Recipe> }> {
  const { base, isAuto, fixed, ofRun } = await readBase(job, request.recipe);
  const overrides: Partial<Recipe> = { ...fixed, ...overridesSchema.parse(request) };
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
  // A benchmark asks for a design with no data.
  if (ofRun || !request.data) return { base, isAuto, overrides };
  const { areCases, featureWidth } = await caseFactsOf(job, sourceOf(request));
  if (areCases && !base.pool) overrides.pool ??= "auto";
  if (featureWidth) Object.assign(overrides, withoutEncoder(request, featureWidth));
  return { base, isAuto, overrides };
}

function withoutEncoder(request: RecipeRequest, width: number): Partial<Recipe> {
  const idle = (["arch", "backbone", "init", "imageSize"] as const).find(
    (name) => (request[name] ?? "none") !== "none",
  );
  if (!idle) return { architecture: { name: FEATURES, width }, init: "none" };
  throw new InputError(
    `The data's features are already made, so no encoder runs. Leave out ${option(idle)}.`,
  );
}

async function readBase(job: Job, recipe: RecipeRequest["recipe"]): Promise<Base> {
  if (typeof recipe !== "string") return baseIn(recipe, option("recipe"));
  if (recipe === AUTO) return baseIn({ base: AUTO }, option("recipe"));
  const named = RECIPES.get(recipe);
  if (named) return { base: named };
  const bytes = await job.platform.files.read(recipe).catch((cause: Error) => {
    const names = RECIPE_NAMES.join(", ");
    throw new InputError(
      `${option("recipe", recipe)} is neither one of ${names} nor a file that can be read: ${cause.message}`,
      { cause },
    );
  });
  return baseIn(decodeJson(bytes, recipe), recipe);
}

function baseIn(json: unknown, file: string): Base {
  const { base: name, ...changes } = { ...(json as Record<string, unknown>) };
  if (name !== AUTO) return { base: parseRecipe(json, file), ofRun: "run" in changes };
  const base = parseRecipe({ ...changes, base: AUTO_BASE }, file);
  const fixed = Object.fromEntries(Object.entries(base).filter(([field]) => field in changes));
  return { base, isAuto: true, fixed };
}
