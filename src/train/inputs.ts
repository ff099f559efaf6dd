// What is done once before the first epoch, so that no later one has to prepare the same inputs again.
import { wholePicture } from "../data/augment/crops.js";
import { ResidentPictures } from "../data/augment/resident-pictures.js";
import { PREDICTION_BATCH } from "../evaluate/predictor.js";
import type { Device } from "../gpu/device.js";
import { exampleCount, exampleOf } from "./examples.js";
import type { FrozenFeatures } from "./frozen-features.js";
import { objectiveOf } from "./objectives/index.js";
import type { Plan } from "./plan.js";

/** A frozen backbone's features of each training example, and of each validation sample. */
export type PlanFeatures = Record<"train" | "validation", Float32Array[]>;

export async function featuresFor(
  plan: Plan,
  frozen: FrozenFeatures,
  onProgress?: (done: number, total: number) => void,
): Promise<PlanFeatures> {
  const { dataset, recipe, splits } = plan;
  const count = exampleCount(plan);
  const all = await frozen.of(
    [...Array(count).keys(), ...splits.validation],
    async (item) =>
      typeof item === "number"
        ? (await exampleOf(plan, item, 0)).image
        : wholePicture(await dataset.picture(item, recipe.modality, "evaluation")),
    onProgress,
  );
  return { train: all.slice(0, count), validation: all.slice(count) };
}

/** Room on the device for a plan's pictures, as far as it has any. Batches have up to `batch` samples. */
export function roomForPictures(
  device: Device,
  plan: Plan,
  batch: number,
): Promise<ResidentPictures | undefined> {
  const { dataset, recipe, splits } = plan;
  const [views, evaluationPixels] = [objectiveOf(recipe).needsPairs ? 2 : 1, recipe.imageSize ** 2];
  const samplePixels = views * (recipe.augment === "crop" ? dataset.largestPicture : evaluationPixels);
  const streamed = Math.max(batch * samplePixels, PREDICTION_BATCH * evaluationPixels);
  const wanted = splits.train.length * samplePixels + splits.validation.length * evaluationPixels;
  return ResidentPictures.reserve(device, streamed, wanted);
}
