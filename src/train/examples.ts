import { matchingCrop, randomCrop, wholePicture, type Crop } from "../data/crops.js";
import type { Modality } from "../data/dataset.js";
import { Random } from "../random.js";
import type { Plan } from "./plan.js";
import type { Example } from "./step.js";

/** An epoch's batches, as places in the training split. The last may be smaller. */
export function batchesOf({ recipe, splits }: Plan, epoch: number): number[][] {
  const order = new Random("order", recipe.seed, epoch).shuffled([...splits.train.keys()]);
  const starts = Array.from(
    { length: Math.ceil(order.length / recipe.batch) },
    (_, index) => index * recipe.batch,
  );
  return starts.map((start) => order.slice(start, start + recipe.batch));
}

/** What the network sees of a training sample in an epoch. It depends on nothing else but the seed. */
export async function exampleOf(
  { recipe, dataset, splits }: Plan,
  place: number,
  epoch: number,
): Promise<Omit<Example, "label">> {
  const sample = splits.train[place];
  const random = new Random("example", recipe.seed, epoch, place);
  const ranges = { area: recipe.cropArea, ratio: recipe.cropRatio, flip: recipe.flip };
  const cropOf = async (modality: Modality, first?: Crop): Promise<Crop> => {
    if (recipe.augment === "none") return wholePicture(await dataset.picture(sample, modality, "evaluation"));
    const picture = await dataset.picture(sample, modality, "training");
    return first && recipe.sharedCrop ? matchingCrop(first, picture) : randomCrop(picture, ranges, random);
  };

  const key = random.bits();
  const image = await cropOf(recipe.modality);
  const paired = sample.paired && recipe.alignment !== "none" ? await cropOf("paired", image) : undefined;
  return { image, paired, key };
}
