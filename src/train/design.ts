// From a recipe, the user's changes to it and a starting model, to the model that a run will train.
import { LARGEST_HEAD } from "../autograd/ops/attention.js";
import type { Modality, View } from "../data/dataset.js";
import { sameClasses } from "../data/labels.js";
import { InputError } from "../errors.js";
import type { Device } from "../gpu/device.js";
import { BACKBONES } from "../models/cnn/backbones.js";
import { membersOf } from "../models/cnn/members.js";
import { layerShapes } from "../models/encoder-block.js";
import { checkArchitecture } from "../models/io/checks.js";
import { initialTensor } from "../models/initial-weights.js";
import { headOf, modelShapes } from "../models/layout.js";
import { resizeModel } from "../models/resize.js";
import {
  UNNORMALISED,
  type Architecture,
  type Preprocessing,
  type StoredModel,
  type ViTArchitecture,
  type Weights,
} from "../models/stored.js";
import { architectureOf, formatArchitecture, namedOf } from "./architecture.js";
import { blockCountOf, normalisesBatches } from "./freezing.js";
import type { Recipe } from "./recipe.js";

/** What is settled before the data is read. */
export interface Design {
  recipe: Recipe;
  architecture: Architecture;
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
  const [named, asked] = [namedOf(architecture), insisted.architecture];
  if (asked && formatArchitecture({ ...named, ...asked }) !== formatArchitecture(named)) {
    refuse(
      `--arch ${formatArchitecture(asked)} does not match the starting model ${String(recipe.init)}, a ${formatArchitecture(named)}. ` +
        "Pass --init with a model of that architecture, or --init none.",
    );
  }
  const settled = { ...recipe, imageSize, architecture: named };
  if (start && recipe.freeze === "none" && insisted.freeze === undefined)
    settled.freeze = recipe.freezeByArchitecture[named.name] ?? "none";
  if (architecture.family !== "vit" && insisted.alignment === undefined) settled.alignment = "none";

  const design = {
    recipe: settled,
    architecture,
    preprocessing: preprocessingOf(recipe, architecture, start),
    start,
  };
  checkFit(design);
  return design;
}

function preprocessingOf(recipe: Recipe, { family, name }: Architecture, start?: StoredModel): Preprocessing {
  const normalisation = family === "ensemble" ? UNNORMALISED : BACKBONES.get(name)?.normalisation;
  return {
    ...(start?.preprocessing ?? { ...PREPROCESSING, ...normalisation }),
    // What is saved is a timm model, so it is trained and scored with timm's crop.
    cropRounding: undefined,
    ...(recipe.wholeImage && { cropMode: "squash", cropFraction: 1 }),
    ...(recipe.clahe > 0 && { clahe: recipe.clahe }),
  };
}

function refuse(message: string): never {
  throw new InputError(message);
}

function checkFit(design: Design): void {
  const { recipe, architecture } = design;
  const blocks = blockCountOf(architecture);
  if (typeof recipe.freeze === "number" && recipe.freeze > blocks) {
    refuse(
      `--freeze ${recipe.freeze} is more than the model's ${blocks} blocks. Use fewer, or --freeze backbone.`,
    );
  }
  if (recipe.modality === "paired" && recipe.alignment !== "none") {
    refuse("--modality paired trains on the paired images alone, so it needs --alignment none.");
  }
  if (architecture.family === "vit") return checkViT(recipe, architecture);

  checkArchitecture(architecture, "--image-size");
  if (recipe.alignment !== "none") {
    refuse(
      `--alignment ${recipe.alignment} compares a ViT's tokens, which ${architecture.name} lacks. Use --alignment none.`,
    );
  }
  const onePixel = architecture.name === "hybrid" || membersOf(architecture).some(({ side }) => side === 1);
  if (recipe.batch === 1 && onePixel && normalisesBatches(design)) {
    refuse("With --batch 1, this model's batch norm would see one value. Use 2 or more.");
  }
}

function checkViT(recipe: Recipe, { imageSize, patchSize, width, heads, depth }: ViTArchitecture): void {
  if (imageSize < patchSize)
    refuse(`--image-size ${imageSize} is less than one patch. Use ${patchSize} or more.`);
  if (width % heads !== 0 || width / heads > LARGEST_HEAD) {
    refuse(
      `The width, ${width}, must be the number of heads, ${heads}, times a size of up to ${LARGEST_HEAD}.`,
    );
  }
  if (recipe.alignedBlocks.some((block) => block < -depth || block >= depth)) {
    refuse(`The recipe's "alignedBlocks" must be from 0 to ${depth - 1}, or negative to count from the end.`);
  }
}

/** The images that a recipe reads, and the views of them. */
export function dataNeeds({ alignment, modality, augment }: Recipe): {
  modalities: Modality[];
  views: View[];
} {
  return {
    modalities: alignment === "none" ? [modality] : ["image", "paired"],
    views: augment === "crop" ? ["training", "evaluation"] : ["evaluation"],
  };
}

/** The starting model's weights where they apply, and new ones for the rest. */
export async function startingModel(
  device: Device,
  design: Design,
  dataClasses: string[],
): Promise<StoredModel> {
  const { recipe, architecture, preprocessing } = design;
  const start = design.start && (await resizeModel(device, design.start, architecture.imageSize));
  const keepsHead = start !== undefined && sameClasses(start.classes, dataClasses);
  const classes = keepsHead ? start.classes : dataClasses;

  const shapes = [...modelShapes(architecture, classes.length)];
  if (architecture.family === "vit" && recipe.alignment === "full") {
    const { width } = architecture;
    shapes.push(...layerShapes("sam.q", width, width), ...layerShapes("sam.k", width, width));
  }
  const weights: Weights = new Map();
  for (const [name, shape] of shapes) {
    const stored =
      keepsHead || !name.startsWith(`${headOf(architecture)}.`) ? start?.weights.get(name) : undefined;
    if (stored && stored.shape.join() !== shape.join()) {
      throw new InputError(
        `${String(recipe.init)}: ${name} must be [${shape.join(", ")}], not [${stored.shape.join(", ")}].`,
      );
    }
    weights.set(name, stored ?? initialTensor(name, shape, recipe.seed));
  }
  return { architecture, preprocessing, classes, weights };
}
