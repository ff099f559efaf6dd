// A run's answers for samples that it did not learn from, on which all that follows its training is fitted.
import type { Sample } from "../../data/dataset.js";
import type { GroupedCase } from "../../evaluate/cases.js";
import type { StoredModel } from "../../models/stored.js";
import { outOfSampleOf } from "../../train/bags/pooled-run.js";
import { labelIndices, type Plan } from "../../train/plan.js";
import type { Job } from "./job.js";
import { scoreSamples } from "./scoring.js";
import type { TrainedRun } from "./train-run.js";

export interface HeldOut extends GroupedCase {
  sample: Sample;
  /** Samples of one part were held out together. */
  part: number;
}

/** A pooling head has answered for every training case, in its inner folds. Other models have their validation groups. */
export function heldOutSamples({ recipe, splits }: Plan): Sample[] {
  return recipe.pool ? splits.train : splits.validation;
}

/** `plain` is the run's model with no decision and no covariates. */
export async function heldOutAnswers(
  job: Job,
  plan: Plan,
  { device, folder, features }: TrainedRun,
  plain: StoredModel,
): Promise<HeldOut[]> {
  const [{ dataset, recipe }, samples] = [plan, heldOutSamples(plan)];
  if (!recipe.pool) {
    const subset = { dataset, samples, modality: recipe.modality, features };
    const scored = await scoreSamples(device, [plain], subset, job.progress("Calibrating"));
    return scored.map((each, at) => ({ ...each, sample: samples[at], part: 1 }));
  }
  const labels = labelIndices(samples, plain.classes);
  return (outOfSampleOf(plan, (await folder.loadCheckpoint())!) ?? []).map(({ part, images }, at) => ({
    label: labels[at],
    group: samples[at].group,
    probabilities: images,
    sample: samples[at],
    part,
  }));
}
