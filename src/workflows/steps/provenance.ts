// The step that ends a run by storing, with its model, what that learnt from.
import type { Picture, Sample } from "../../data/dataset.js";
import { groupingOf } from "../../data/groups/grouping.js";
import { groupCount } from "../../evaluate/cases.js";
import { FEWEST_IMAGES, fitLikeness, traitsOf, type Traits } from "../../evaluate/likeness.js";
import { isLocalModel } from "../../models/start.js";
import type { Likeness, Provenance, StoredModel } from "../../models/stored.js";
import { Random } from "../../random.js";
import type { Plan } from "../../train/plan.js";
import { readingOf } from "../../train/reading.js";
import type { DataSource } from "../../records/source.js";
import type { Job } from "./job.js";
import { withPredictor } from "./scoring.js";
import type { TrainedRun } from "./train-run.js";

/** Of the training images, and of the held-out ones. More would cost time and change little. */
const MOST_IMAGES = 512;

/** For a run whose training is done. One that has its provenance already is left as it is. */
export async function recordProvenance(
  job: Job,
  plan: Plan,
  { folder, source, warns = true, ...run }: Omit<TrainedRun, "log"> & { source: DataSource; warns?: boolean },
): Promise<void> {
  const model = await job.readModel(folder.modelPath);
  if (model.provenance) return;
  const { train } = plan.splits;
  const { init } = plan.recipe;
  const provenance: Provenance = {
    images: model.classes.map((name) => train.filter(({ label }) => label === name).length),
    groups: groupCount(train),
    grouping: groupingOf(plan.dataset.samples),
    start: init === "none" ? [] : [init].flat().map((each) => (isLocalModel(each) ? null : each)),
  };
  const likeness = warns && !model.pooling ? await likenessOf(job, plan, run, model) : undefined;
  const { frameRate, mapLabel } = source;
  const reading = { ...readingOf(plan), frameRate, mapLabel };
  await folder.saveModel({ ...model, reading, provenance, likeness });
}

async function likenessOf(
  job: Job,
  { dataset, splits: { train, validation, test }, recipe }: Plan,
  { device, features }: Pick<TrainedRun, "device" | "features">,
  model: StoredModel,
): Promise<Likeness | undefined> {
  // The test images may stand in, since the cut-off reads no label and changes no answer.
  const unseen = validation.length >= FEWEST_IMAGES ? validation : [...validation, ...test];
  if (Math.min(train.length, unseen.length) < FEWEST_IMAGES) return undefined;
  const [trained, heldOut] = [train, unseen].map((samples) =>
    new Random("likeness", recipe.seed).shuffled(samples).slice(0, MOST_IMAGES),
  );

  const samples = [...trained, ...heldOut];
  const viewOf = (sample: Sample): Promise<Picture> => dataset.picture(sample, recipe.modality, "evaluation");
  const predictions = await withPredictor(
    device,
    [model],
    (predictor) => predictor.predict(samples, viewOf, job.progress("Describing the training images")),
    1,
    features,
  );
  const traits: Traits[] = [];
  for (const [at, prediction] of predictions.entries())
    traits.push(traitsOf(await viewOf(samples[at]), prediction.features));
  return fitLikeness(traits.slice(0, trained.length), traits.slice(trained.length));
}
