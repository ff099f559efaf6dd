// How a variant was trained, a topic at a time. Each clause starts in lower case, and has no full stop.
import { AUGMENTATION_KINDS, type AugmentationKind } from "../data/augment/augmentations.js";
import { JITTER_KINDS, JITTER_RANGES, type JitterKind } from "../data/augment/jitter.js";
import { LEAST_STAINED_SHARE } from "../data/slides/tissue.js";
import { counted } from "../phrases.js";
import { definitionOf } from "../models/families.js";
import type { Normalisation } from "../models/stored.js";
import { objectiveOf } from "../train/objectives/index.js";
import { choosesEpoch } from "../train/recipe.js";
import type { Variant } from "./findings.js";
import { covariateMethods, innerFolds, poolingHead } from "./methods-cases.js";
import { listed, percent } from "./wording.js";

export type Clause = (variant: Variant) => string | undefined;

const AUGMENTATIONS: Record<AugmentationKind, string> = {
  affine: "an affine transform",
  clahe: "CLAHE",
  sobel: "blended Sobel edges",
  canny: "blended Canny edges",
  photometric: "colour jitter",
  contrast: "a change of gamma",
};

export const TRAINING_CLAUSES: Clause[] = [
  network,
  ofPictures(start),
  modality,
  tiling,
  ofPictures(preprocessing),
  ofPictures(augmentation),
  jitter,
  objective,
  labelSmoothing,
  classWeights,
  (variant) => (variant.recipe.pool ? poolingHead : optimizer)(variant),
  (variant) => (variant.recipe.pool ? innerFolds : duration)(variant),
  extension,
  keptEpoch,
  covariateMethods,
];

/** A model of features that were made elsewhere has no backbone, and sees no picture. */
function ofPictures(clause: Clause): Clause {
  return (variant) => (definitionOf(variant.architecture).given ? undefined : clause(variant));
}

function tiling({ reading: { microns, tileSize } = {} }: Variant): string | undefined {
  if (microns === undefined) return undefined;
  return (
    `the scale was ${Number(microns.toPrecision(4))} µm a pixel, at which any whole slide was cut into a grid of ${tileSize} × ${tileSize} px tiles, ` +
    `and a tile was kept if at least ${100 * LEAST_STAINED_SHARE}% of it was stained`
  );
}

function network({ architecture, recipe }: Variant): string {
  const definition = definitionOf(architecture);
  return recipe.pool && !definition.given
    ? `each item of a case was encoded once, by ${definition.title}`
    : definition.methods(recipe);
}

function start({ architecture, recipe: { init, freeze, lora } }: Variant): string {
  const { members, tokens } = definitionOf(architecture);
  const origin =
    init === "none"
      ? "the weights started at random"
      : `the ${members ? "backbones" : "weights"} started from ${listed([init].flat())}`;
  const blocks = typeof freeze === "number" ? `each block after the first ${freeze}` : "each block";
  if (lora > 0)
    return `${origin} and stayed frozen, while the head and low-rank adapters (LoRA, rank ${lora}, scale 1) on the attention's two linear layers in ${blocks} were trained`;
  if (freeze === "none") return `${origin}, and nothing was frozen`;
  const backbone = members ? "each backbone" : "the backbone";
  if (freeze === "backbone") return `${origin}, and ${backbone} was frozen`;
  const first = tokens ? "embeddings" : "stem";
  return `${origin}, and ${backbone}'s ${first} and first ${counted(freeze, "block")} were frozen`;
}

function modality({ recipe }: Variant): string | undefined {
  return recipe.modality === "paired" ? "the model was trained and scored on the paired images" : undefined;
}

function preprocessing({ architecture, preprocessing }: Variant): string {
  const { imageSize } = architecture;
  const { interpolation, cropFraction, cropMode, clahe, standardise } = preprocessing;
  const side = Math.floor(imageSize / cropFraction);
  const size = cropMode === "squash" ? `${side} × ${side} px` : `a short side of ${side} px`;
  const normalisation =
    definitionOf(architecture)
      .members?.map((member) => `${member.name}: ${levelsOf(member)}`)
      .join("; ") ?? levelsOf(preprocessing);
  const steps = listed([
    `resized (${interpolation}) to ${size}`,
    (cropMode === "center" || side > imageSize) && `cropped to the central ${imageSize} × ${imageSize} px`,
    clahe !== undefined && `equalised by CLAHE (clip limit ${clahe})`,
    standardise &&
      `standardised (each channel of each image to mean ${standardise.mean}, SD ${standardise.std})`,
    `normalised (${normalisation})`,
  ]);
  return `images for evaluation were ${steps}`;
}

function levelsOf({ mean, std }: Normalisation): string {
  const [means, deviations] = [mean, std].map((levels) =>
    new Set(levels).size > 1 ? levels.join("/") : levels[0],
  );
  return `mean ${means}, SD ${deviations}`;
}

function augmentation({ recipe }: Variant): string {
  if (recipe.augment === "copies") {
    const kinds = listed(AUGMENTATION_KINDS.map((kind) => AUGMENTATIONS[kind]));
    return `training used each image, prepared as for evaluation, and ${AUGMENTATION_KINDS.length} fixed copies of it: ${kinds}`;
  }
  if (recipe.augment === "none")
    return "training images were prepared as for evaluation, with no augmentation";
  const [area, ratio] = [
    recipe.cropArea.map(percent),
    recipe.cropRatio.map((each) => Number(each.toFixed(2))),
  ];
  return (
    `training used random resized crops (${area.join(" to ")} of the area, aspect ratio ${ratio.join(" to ")})` +
    (recipe.flip ? " and horizontal flips" : "")
  );
}

function jitter({ recipe }: Variant): string | undefined {
  if (recipe.jitter.length === 0) return undefined;
  const { saturation, blur, wideBlur, detail, logGamma } = JITTER_RANGES;
  const range = (ends: number[]): string => ends.map((end) => Number(end.toFixed(2))).join(" to ");
  const focus = (shares: number[]): string =>
    `a Gaussian blur of SD ${range(shares.map((share) => share * recipe.imageSize))} px, with ${range(detail)} times the lost detail added back`;
  const ranges: Record<JitterKind, string> = {
    orientation: "any of the 8 flips and quarter turns",
    colour: `any hue, and ${range(saturation)} times the saturation`,
    stain: `any hue, within 45° of its own for half of the images, and ${range(saturation)} times the saturation`,
    focus: focus(blur),
    defocus: focus(wideBlur),
    exposure: `gamma ${range(logGamma.map(Math.exp))}`,
  };
  const kinds = JITTER_KINDS.filter((kind) => recipe.jitter.includes(kind));
  return `in every epoch, each training image was given a random ${listed(kinds.map((kind) => `${kind} (${ranges[kind]})`))}`;
}

function labelSmoothing({ recipe: { labelSmoothing } }: Variant): string | undefined {
  return labelSmoothing > 0 ? `the labels were smoothed by ${labelSmoothing}` : undefined;
}

function objective({ recipe, architecture }: Variant): string {
  return objectiveOf(recipe).methods(recipe, definitionOf(architecture));
}

function classWeights({ recipe: { classWeights } }: Variant): string | undefined {
  if (classWeights === "none") return undefined;
  if (classWeights === "balanced") return "the cross-entropy was weighted by inverse class frequency";
  const weights = Object.entries(classWeights).map(([name, weight]) => `${weight} for ${name}`);
  return `the cross-entropy was weighted by ${listed(weights)}`;
}

function optimizer({ recipe }: Variant): string {
  const { momentum, weightDecay, batch, lr, clip, warmupEpochs } = recipe;
  const kinds = {
    sgd: `SGD (momentum ${momentum}`,
    adamw: `${weightDecay > 0 ? "AdamW" : "Adam"} (β₁ ${momentum}`,
  };
  const rates = {
    cosine: `a learning rate that fell from ${lr} along a cosine towards a hundredth of that`,
    "one-cycle": `a learning rate that fell from ${lr} along a cosine towards zero, step by step`,
    constant: `a constant learning rate of ${lr}`,
  };
  const details = listed([
    `batches of ${batch}`,
    warmupEpochs > 0 && `a linear warm-up over ${counted(warmupEpochs, "epoch")}`,
    rates[recipe.schedule],
    clip > 0 && `each gradient element clipped to ±${clip}`,
  ]);
  return `the optimizer was ${kinds[recipe.optimizer]}, weight decay ${weightDecay}), with ${details}`;
}

function duration({ recipe, runs, seeds }: Variant): string {
  const lengths = runs.map(({ log }) => log.length);
  const planned = counted(recipe.epochs, "epoch");
  const whole = lengths.every((length) => length === recipe.epochs);
  const stopping =
    recipe.patience > 0 && recipe.validation > 0
      ? ` and early stopping at a patience of ${recipe.patience}`
      : "";
  return `training ran for ${whole ? planned : `${span(lengths)} of a planned ${planned}`}, with ${seeds ? `seeds ${listed(seeds.map(String))}` : `seed ${recipe.seed}`}${stopping}`;
}

function extension({ recipe }: Variant): string | undefined {
  const { extendedFrom } = recipe;
  if (!extendedFrom) return undefined;
  const [first, ...later] = [...extendedFrom, recipe.epochs];
  const history = `the runs were first planned for ${counted(first, "epoch")}, and later extended to ${later.join(" and then ")}`;
  if (recipe.schedule === "constant") return history;
  return `${history}, so the learning rate fell along the shorter schedule, and at each extension rose again to follow the rest of the longer one`;
}

function keptEpoch({ recipe, runs }: Variant): string {
  if (!choosesEpoch(recipe) || !runs[0].log[0].validation) return "the last epoch's model was kept";
  const which = runs.length === 1 ? ` (epoch ${runs[0].keptEpoch})` : "";
  return `the model of the epoch with the lowest ${runs[0].log[0].validation.weightedLoss === undefined ? "" : "class-weighted "}validation loss${which} was kept`;
}

function span(values: number[]): string {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return least === most ? String(least) : `${least} to ${most}`;
}
