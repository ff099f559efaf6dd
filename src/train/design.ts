// From a recipe, the user's changes to it and a starting model, to the model that a run will train.
import { LARGEST_HEAD } from "../autograd/ops/attention.js";
import type { Modality, View } from "../data/dataset.js";
import { sameClasses } from "../data/labels.js";
import { InputError } from "../errors.js";
import type { Device } from "../gpu/device.js";
import { architectureNamed, backboneShapes } from "../models/files/architectures.js";
import { initialTensor } from "../models/initial-weights.js";
import { resizeModel } from "../models/resize.js";
import type { Preprocessing, StoredModel, ViTArchitecture, Weights } from "../models/stored.js";
import type { Recipe } from "./recipe.js";

/** What is settled before the data is read. */
export interface Design {
  recipe: Recipe;
  architecture: ViTArchitecture;
  preprocessing: Preprocessing;
  start?: StoredModel;
}

const PREPROCESSING: Preprocessing = {
  interpolation: "bilinear",
  cropFraction: 0.875,
  cropMode: "center",
  mean: [0.5, 0.5, 0.5],
  std: [0.5, 0.5, 0.5],
};

/** What the user `insisted` on beats the starting model, which beats the rest of the recipe. */
export function designModel(recipe: Recipe, insisted: Partial<Recipe>, start?: StoredModel): Design {
  const imageSize = insisted.imageSize ?? start?.architecture.imageSize ?? recipe.imageSize;
  const architecture = { ...(start?.architecture ?? architectureOf(recipe)), imageSize };
  const { name, patchSize, width, depth, heads, mlpWidth } = architecture;
  if (insisted.architecture && insisted.architecture.name !== name) {
    throw new InputError(
      `--arch ${insisted.architecture.name} does not match the starting model ${recipe.init}, a ${name}. ` +
        "Pass --init with a model of that architecture, or --init none.",
    );
  }
  checkFit(recipe, architecture);
  return {
    recipe: { ...recipe, imageSize, architecture: { name, patchSize, width, depth, heads, mlpWidth } },
    architecture,
    // What is saved is a timm model, so it is trained and scored with timm's crop.
    preprocessing: { ...(start?.preprocessing ?? PREPROCESSING), cropRounding: undefined },
    start,
  };
}

function architectureOf({ architecture: changes }: Recipe): ViTArchitecture {
  const named = architectureNamed(changes.name);
  const mlpWidth = Math.round(((changes.width ?? named.width) * named.mlpWidth) / named.width);
  return { ...named, mlpWidth, ...changes };
}

function checkFit(recipe: Recipe, { imageSize, patchSize, width, heads, depth }: ViTArchitecture): void {
  const refuse = (message: string): never => {
    throw new InputError(message);
  };
  if (imageSize < patchSize)
    refuse(`--image-size ${imageSize} is less than one patch. Use ${patchSize} or more.`);
  if (width % heads !== 0 || width / heads > LARGEST_HEAD) {
    refuse(
      `The width, ${width}, must be the number of heads, ${heads}, times a size of up to ${LARGEST_HEAD}.`,
    );
  }
  if (typeof recipe.freeze === "number" && recipe.freeze > depth) {
    refuse(
      `--freeze ${recipe.freeze} is more than the model's ${depth} blocks. Use fewer, or --freeze backbone.`,
    );
  }
  if (recipe.alignedBlocks.some((block) => block < -depth || block >= depth)) {
    refuse(`The recipe's "alignedBlocks" must be from 0 to ${depth - 1}, or negative to count from the end.`);
  }
  if (recipe.modality === "paired" && recipe.alignment !== "none") {
    refuse("--modality paired trains on the paired images alone, so it needs --alignment none.");
  }
}

/** The images that a recipe reads, and the views of them. */
export function dataNeeds({ alignment, modality, augment }: Recipe): {
  modalities: Modality[];
  views: View[];
} {
  return {
    modalities: alignment === "none" ? [modality] : ["image", "paired"],
    views: augment === "none" ? ["evaluation"] : ["training", "evaluation"],
  };
}

/** The starting model's weights where they apply, and new ones for the rest. */
export async function startingModel(
  device: Device,
  design: Design,
  dataClasses: string[],
): Promise<StoredModel> {
  const { recipe, architecture, preprocessing } = design;
  const { width, imageSize } = architecture;
  const start = design.start && (await resizeModel(device, design.start, imageSize));
  const keepsHead = start !== undefined && sameClasses(start.classes, dataClasses);
  const classes = keepsHead ? start.classes : dataClasses;

  const shapes = backboneShapes(architecture)
    .set("head.weight", [classes.length, width])
    .set("head.bias", [classes.length]);
  for (const layer of recipe.alignment === "full" ? ["sam.q", "sam.k"] : []) {
    shapes.set(`${layer}.weight`, [width, width]).set(`${layer}.bias`, [width]);
  }
  const weights: Weights = new Map();
  for (const [name, shape] of shapes) {
    const stored = keepsHead || !name.startsWith("head.") ? start?.weights.get(name) : undefined;
    if (stored && stored.shape.join() !== shape.join()) {
      throw new InputError(
        `${recipe.init}: ${name} must be [${shape.join(", ")}], not [${stored.shape.join(", ")}].`,
      );
    }
    weights.set(name, stored ?? initialTensor(name, shape, architecture, recipe.seed));
  }
  return { architecture, preprocessing, classes, weights };
}

/** A number of blocks freezes those and the embeddings before them. */
export function isFrozen(name: string, freeze: Recipe["freeze"]): boolean {
  if (freeze === "none" || /^(head|sam)\./.test(name)) return false;
  if (freeze === "backbone") return true;
  const block = /^blocks\.(\d+)\./.exec(name);
  return block ? Number(block[1]) < freeze : !name.startsWith("norm.");
}
