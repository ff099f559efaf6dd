// From a recipe, the user's changes to it and a starting model, to the model that a run will train.
import type { Modality, View } from "../data/dataset.js";
import { sameClasses } from "../data/labels.js";
import { InputError, option } from "../errors.js";
import type { Device } from "../gpu/device.js";
import { architectureOf, definitionOf, formatArchitecture, readsClassToken } from "../models/families.js";
import { checkArchitecture } from "../models/io/checks.js";
import { modelParameters, outlinesOf } from "../models/layout.js";
import type { Architecture, Preprocessing, Standard, StoredModel, Weights } from "../models/stored.js";
import { resizeModel } from "../models/vit/resize.js";
import { initialTensor } from "../nn/initialisers.js";
import type { Parameter } from "../nn/ops.js";
import { checkPooledRecipe } from "./bags/pooled-recipe.js";
import { adaptersOf, blockCountOf, normalisesBatches } from "./freezing.js";
import { objectiveOf } from "./objectives/index.js";
import type { Recipe } from "./recipe.js";

/** What is decided before the data is read. */
export interface Design {
  recipe: Recipe;
  architecture: Architecture;
  preprocessing: Preprocessing;
  start?: StoredModel;
}

const RESIZING = { interpolation: "bilinear", cropFraction: 0.875, cropMode: "center" } as const;
/** Adapters start from nothing, so they take a far higher rate than pretrained weights. */
const ADAPTER_RATE = 1e-3;
const STANDARD: Standard = { mean: 0.6, std: 0.15 };

/** The user's `overrides` beat the starting model, which beats the rest of the recipe. */
export function designModel(recipe: Recipe, overrides: Partial<Recipe>, start?: StoredModel): Design {
  const imageSize = overrides.imageSize ?? imageSizeOf(recipe, start);
  const architecture = { ...(start?.architecture ?? architectureOf(recipe)), imageSize };
  const { named, normalisation, fineTuningRate } = definitionOf(architecture);
  const asked = overrides.architecture;
  if (asked && formatArchitecture({ ...named, ...asked }) !== formatArchitecture(named)) {
    throw new InputError(
      `${option("arch", formatArchitecture(asked))} does not match the starting model ${String(recipe.init)}, a ${formatArchitecture(named)}. ` +
        `Pass ${option("init")} with a model of that architecture, or ${option("init", "none")}.`,
    );
  }
  const resolved = { ...recipe, imageSize, architecture: named };
  if (start && recipe.freeze === "none" && overrides.freeze === undefined)
    resolved.freeze = recipe.freezeByArchitecture[named.name] ?? "none";
  if (objectiveOf(recipe).needsTokens && !readsClassToken(architecture) && overrides.alignment === undefined)
    resolved.alignment = "none";
  if (recipe.objective && (overrides.alignment ?? "none") !== "none")
    throw new InputError(
      `${option("objective")} takes the place of ${option("alignment")}. Give one of them.`,
    );
  if (recipe.objective) resolved.alignment = "none";
  if (recipe.augment !== "crop" && overrides.jitter === undefined) resolved.jitter = [];
  // Over a frozen backbone only new layers train, and they need the recipe's full rate.
  if (recipe.autoLr && start && resolved.freeze !== "backbone")
    resolved.lr = recipe.lora > 0 ? ADAPTER_RATE : fineTuningRate;
  resolved.autoLr = false;
  resolved.standardise = overrides.standardise ?? (recipe.standardise || !!start?.preprocessing.standardise);

  const preprocessing: Preprocessing = {
    ...(start?.preprocessing ?? { ...RESIZING, ...normalisation }),
    // What is saved is a timm model, so it is trained and scored with timm's crop.
    cropRounding: undefined,
    ...(recipe.wholeImage && { cropMode: "squash", cropFraction: 1 }),
    ...(recipe.clahe > 0 && { clahe: recipe.clahe }),
  };
  if (resolved.standardise) preprocessing.standardise ??= STANDARD;
  else delete preprocessing.standardise;
  const design = { recipe: resolved, architecture, preprocessing, start };
  checkFit(design);
  return design;
}

function imageSizeOf({ imageSize, resizeStart }: Recipe, start?: StoredModel): number {
  if (!start) return imageSize;
  if (!resizeStart) return start.architecture.imageSize;
  return definitionOf(start.architecture).sizeNear?.(imageSize) ?? imageSize;
}

function checkFit(design: Design): void {
  const { recipe, architecture } = design;
  if (recipe.pool) checkPooledRecipe(recipe);
  checkArchitecture(architecture, "The recipe", option("imageSize"));
  const [model, objective, blocks] = [
    definitionOf(architecture),
    objectiveOf(recipe),
    blockCountOf(architecture),
  ];
  const plain = option("alignment", "none");
  if (typeof recipe.freeze === "number" && recipe.freeze > blocks) {
    throw new InputError(
      `${option("freeze", recipe.freeze)} is more than the model's ${blocks} blocks. Use fewer, or ${option("freeze", "backbone")}.`,
    );
  }
  if (recipe.modality === "paired" && objective.needsPairs)
    throw new InputError(
      `${option("modality", "paired")} trains on the paired images alone, so it needs ${plain}.`,
    );
  if (objective.needsTokens && !model.tokens) {
    throw new InputError(
      `${option("alignment", recipe.alignment)} compares a ViT's tokens, which ${architecture.name} lacks. Use ${plain}.`,
    );
  }
  // A class token that the head does not read could meet the alignment by becoming a constant.
  if (objective.needsTokens && model.tokens?.averaged) {
    throw new InputError(
      `${option("alignment", recipe.alignment)} aligns the class token, but this model classifies by the mean of its patches. ` +
        `Use ${option("alignment", "distill")}, ${option("alignment", "teacher")} or ${plain}.`,
    );
  }
  if (recipe.jitter.length > 0 && recipe.augment !== "crop")
    throw new InputError(
      `${option("jitter")} changes random crops, so it needs ${option("augment", "crop")}.`,
    );
  if (recipe.lora > 0 && (!design.start || adaptersOf(design).length === 0)) {
    throw new InputError(
      `${option("lora", recipe.lora)} adapts the attention of a pretrained ViT. Give one as ${option("init")}, and leave some of its blocks unfrozen.`,
    );
  }
  objective.check?.(recipe, model);
  if (
    recipe.batch === 1 &&
    outlinesOf(architecture).some((each) => each.normsSingleValues) &&
    normalisesBatches(design)
  )
    throw new InputError(
      `With ${option("batch", 1)}, this model's batch norm would see one value. Use 2 or more.`,
    );
}

/** The images that a recipe reads, and the views of them. */
export function dataNeeds(recipe: Recipe): { modalities: Modality[]; views: View[]; cases?: "groups" } {
  if (recipe.pool) return { modalities: ["image"], views: [], cases: "groups" };
  return {
    modalities: objectiveOf(recipe).needsPairs ? ["image", "paired"] : [recipe.modality],
    views: recipe.augment === "crop" ? ["training", "evaluation"] : ["evaluation"],
  };
}

/** The model's own, any adapters, and the objective's layers. */
export function parametersInTraining(design: Design, classCount: number): [string, Parameter][] {
  const { architecture, recipe } = design;
  const modules = objectiveOf(recipe).modules?.(definitionOf(architecture)) ?? [];
  return [
    ...modelParameters(architecture, classCount),
    ...adaptersOf(design),
    ...modules.flatMap(({ parameters }) => [...parameters]),
  ];
}

/** The starting model's weights where they apply, and new ones for the rest and for the objective's own layers. */
export async function startingModel(
  device: Device,
  design: Design,
  dataClasses: string[],
): Promise<StoredModel> {
  const { recipe, architecture, preprocessing } = design;
  const start = design.start && (await resizeModel(device, design.start, architecture.imageSize));
  const keepsHead = start !== undefined && !start.pooling && sameClasses(start.classes, dataClasses);
  const classes = keepsHead ? start.classes : dataClasses;

  const model = definitionOf(architecture);
  const weights: Weights = new Map();
  for (const [name, parameter] of parametersInTraining(design, classes.length)) {
    const stored = keepsHead || !name.startsWith(`${model.head}.`) ? start?.weights.get(name) : undefined;
    const [found, needed] = [stored?.shape.join(", "), parameter.shape.join(", ")];
    if (stored && found !== needed)
      throw new InputError(`${String(recipe.init)}: ${name} must be [${needed}], not [${found}].`);
    weights.set(name, stored ?? initialTensor(name, parameter, recipe.seed));
  }
  return { architecture, preprocessing, classes, weights };
}
