import { matchingCrop, randomCrop, wholePicture, type Crop } from "../data/augment/crops.js";
import type { Dataset, Modality, Sample } from "../data/dataset.js";
import { drawAugmentation, AUGMENTATION_KINDS } from "../data/augment/augmentations.js";
import type { FeedOptions } from "../data/augment/image-feed.js";
import { changesPixels, drawJitter, drawOrientation } from "../data/augment/jitter.js";
import { boxText } from "../data/images/boxes.js";
import { Random } from "../random.js";
import type { Design } from "./design.js";
import { normalisesBatches } from "./freezing.js";
import { objectiveOf } from "./objectives/index.js";
import type { Plan } from "./plan.js";
import type { Recipe } from "./recipe.js";
import type { Example } from "./step.js";

/** An example as an image, before any backbone has seen it. */
export type Pictured = Omit<Example, "label"> & { image: Crop };

/** How many examples an epoch has. Their indices run through the training split once for each copy. */
export function exampleCount({ recipe, splits }: Plan): number {
  return splits.train.length * (recipe.augment === "copies" ? 1 + AUGMENTATION_KINDS.length : 1);
}

/** An epoch's batches, as indices. The last may be smaller, but batch norm is never left a last batch of one. */
export function batchesOf(plan: Plan, epoch: number): number[][] {
  const { seed, batch } = plan.recipe;
  const order = new Random("order", seed, epoch).shuffled([...Array(exampleCount(plan)).keys()]);
  const batches = Array.from({ length: Math.ceil(order.length / batch) }, (_, index) =>
    order.slice(index * batch, (index + 1) * batch),
  );
  if (normalisesBatches(plan) && batches.length > 1 && order.length % batch === 1)
    batches.at(-2)!.push(...batches.pop()!);
  return batches;
}

/** Random bits for an example's dropout. */
export function keyOf({ recipe }: Plan, index: number, epoch: number): number {
  return drawsFor(recipe, index, epoch).bits();
}

function drawsFor({ seed }: Recipe, index: number, epoch: number): Random {
  return new Random("example", seed, epoch, index);
}

/** What the network sees for an example in an epoch. It depends on nothing else but the seed. */
export async function exampleOf(
  { recipe, dataset, splits }: Plan,
  index: number,
  epoch: number,
): Promise<Pictured> {
  const sample = splits.train[index % splits.train.length];
  const kind = AUGMENTATION_KINDS[Math.floor(index / splits.train.length) - 1];
  const augmentation = kind && drawAugmentation(kind, drawsForCopy(recipe, sample, kind));
  const random = drawsFor(recipe, index, epoch);
  const ranges = { area: recipe.cropArea, ratio: recipe.cropRatio, flip: recipe.flip };
  const cropOf = async (modality: Modality, first?: Crop): Promise<Crop> => {
    if (recipe.augment !== "crop")
      return { ...wholePicture(await dataset.picture(sample, modality, "evaluation")), augmentation };
    const picture = await dataset.picture(sample, modality, "training");
    return first && recipe.sharedCrop ? matchingCrop(first, picture) : randomCrop(picture, ranges, random);
  };

  const key = random.bits();
  const image = await cropOf(recipe.modality);
  const paired = sample.paired && objectiveOf(recipe).needsPairs ? await cropOf("paired", image) : undefined;
  const jittered = jitterFor(recipe, index, epoch);
  return { image: jittered(image), paired: paired && jittered(paired), key };
}

/** A copy depends on its image and not on its place in a split, so that all of a study's folds see the same one. */
function drawsForCopy({ seed, modality }: Recipe, sample: Sample, kind: string): Random {
  const { digest = sample.origin, frame, box } = sample[modality]!;
  return new Random(`copy ${kind} ${digest} ${frame} ${boxText(box)}`, seed);
}

/** The images of a pair share their orientation, and each draws the rest for itself. */
function jitterFor({ jitter: kinds, seed }: Recipe, index: number, epoch: number): (crop: Crop) => Crop {
  const random = new Random("jitter", seed, epoch, index);
  const orientation = drawOrientation(random);
  return (crop) => ({
    ...crop,
    ...(kinds.includes("orientation") && orientation),
    ...(changesPixels(kinds) && { jitter: drawJitter(kinds, random) }),
  });
}

export function feedOptionsOf({
  recipe,
  preprocessing,
  dataset,
}: Design & { dataset: Pick<Dataset, "largestPicture"> }): FeedOptions {
  const { imageSize, augment } = recipe;
  return {
    ...preprocessing,
    imageSize,
    largestPicture: dataset.largestPicture,
    augmentations: augment === "copies",
    jitter: changesPixels(recipe.jitter),
  };
}
