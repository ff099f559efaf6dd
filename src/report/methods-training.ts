// How a variant was trained, a topic at a time. Each clause starts in lower case, and has no full stop.
import { counted } from "../data/phrases.js";
import { describeArchitecture } from "../models/layout.js";
import type { Architecture } from "../models/stored.js";
import type { Variant } from "./findings.js";
import { listed, percent } from "./wording.js";

type Clause = (variant: Variant) => string | undefined;

export const TRAINING_CLAUSES: Clause[] = [
  ({ architecture }) => `the network was ${describe(architecture)}`,
  start,
  preprocessing,
  augmentation,
  objective,
  classWeights,
  optimizer,
  duration,
  keptEpoch,
];

function describe(architecture: Architecture): string {
  if (architecture.family !== "vit") return describeArchitecture(architecture);
  const { patchSize, width, depth, heads, mlpWidth } = architecture;
  const sizes = [
    `${patchSize} px patches`,
    `width ${width}`,
    counted(depth, "block"),
    counted(heads, "head"),
  ];
  return `a Vision Transformer (${sizes.join(", ")}, MLP width ${mlpWidth})`;
}

function start({ recipe: { init, freeze } }: Variant): string {
  const origin = init === "none" ? "at random" : `from ${listed([init].flat())}`;
  if (freeze === "none") return `the weights started ${origin}, and all were trained`;
  const frozen =
    freeze === "backbone"
      ? "the backbone was"
      : `the embeddings and the first ${counted(freeze, "block")} were`;
  return `the weights started ${origin}, and ${frozen} frozen`;
}

function preprocessing({ architecture: { imageSize }, preprocessing }: Variant): string {
  const { interpolation, cropFraction, cropMode, clahe, mean, std } = preprocessing;
  const side = Math.floor(imageSize / cropFraction);
  const size = cropMode === "squash" ? `${side} × ${side} px` : `a short side of ${side} px`;
  const levels = (values: number[]): string =>
    new Set(values).size > 1 ? values.join("/") : String(values[0]);
  const steps = listed([
    `resized (${interpolation}) to ${size}`,
    (cropMode === "center" || side > imageSize) && `cropped to the central ${imageSize} × ${imageSize} px`,
    clahe !== undefined && `equalised by CLAHE (clip limit ${clahe})`,
    `normalised (mean ${levels(mean)}, SD ${levels(std)})`,
  ]);
  return `images for evaluation were ${steps}`;
}

function augmentation({ recipe }: Variant): string {
  if (recipe.augment === "none") return "training images were prepared in the same way, with no augmentation";
  const [area, ratio] = [
    recipe.cropArea.map(percent),
    recipe.cropRatio.map((each) => Number(each.toFixed(2))),
  ];
  return (
    `training used random resized crops (${area.join(" to ")} of the area, aspect ratio ${ratio.join(" to ")})` +
    (recipe.flip ? " and horizontal flips" : "")
  );
}

function objective({ recipe, architecture }: Variant): string {
  const { alignment, alignedBlocks, localWeight, samAsPrinted, samDropout } = recipe;
  if (alignment === "none" || architecture.family !== "vit")
    return `the loss was the cross-entropy on the ${recipe.modality === "paired" ? "paired" : "ordinary"} image alone`;
  const maps = samAsPrinted ? "one head, unscaled" : `averaged over heads, dropout ${samDropout}`;
  const terms = listed([
    "the cross-entropy on both images of a pair",
    "the cosine distance of their class tokens",
    alignment === "full" && `${localWeight} times that of their response maps (${maps})`,
  ]);
  const blocks = alignedBlocks.map((block) => String(1 + (block < 0 ? block + architecture.depth : block)));
  const crops =
    recipe.augment === "crop"
      ? `; a pair was cropped ${recipe.sharedCrop ? "alike" : "independently"}, and`
      : ";";
  return (
    `the loss was the sum of ${terms}, taken after block${blocks.length > 1 ? "s" : ""} ${listed(blocks)} ` +
    `(Ma et al.'s cross-modal alignment)${crops} prediction used the ordinary image alone`
  );
}

function classWeights({ recipe: { classWeights } }: Variant): string | undefined {
  if (classWeights === "none") return undefined;
  if (classWeights === "balanced") return "the cross-entropy was weighted by inverse class frequency";
  const weights = Object.entries(classWeights).map(([name, weight]) => `${weight} for ${name}`);
  return `the cross-entropy was weighted by ${listed(weights)}`;
}

function optimizer({ recipe }: Variant): string {
  const { momentum, weightDecay, batch, lr, warmupEpochs } = recipe;
  const kinds = { sgd: `SGD (momentum ${momentum}`, adamw: `AdamW (β₁ ${momentum}` };
  const warmup = warmupEpochs > 0 ? `, with a linear warm-up over ${counted(warmupEpochs, "epoch")}` : "";
  return (
    `the optimizer was ${kinds[recipe.optimizer]}, weight decay ${weightDecay}), on batches of ${batch}, ` +
    `with a learning rate that fell from ${lr} along a cosine towards a hundredth of that${warmup}`
  );
}

function duration({ recipe, runs }: Variant): string {
  const lengths = runs.map(({ log }) => log.length);
  const planned = counted(recipe.epochs, "epoch");
  const done = lengths.every((length) => length === recipe.epochs)
    ? planned
    : `${span(lengths)} of a planned ${planned}`;
  return `training ran for ${done}, with seed ${recipe.seed}`;
}

function keptEpoch({ recipe, runs }: Variant): string {
  if (recipe.validation === 0 || !runs[0].log[0].validation) return "the last epoch's model was kept";
  const which = runs.length === 1 ? ` (epoch ${runs[0].keptEpoch})` : "";
  return `the model of the epoch with the lowest validation loss${which} was kept`;
}

function span(values: number[]): string {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return least === most ? String(least) : `${least} to ${most}`;
}
