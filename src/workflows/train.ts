import { z } from "zod";
import type { Dataset } from "../data/dataset.js";
import { assess, type Assessment } from "../evaluate/assessment.js";
import type { EpochLog } from "../train/checkpoint.js";
import { planRun, type Plan } from "../train/plan.js";
import { bestEpoch } from "../train/run.js";
import { readJson, writeJson } from "./folders/json-files.js";
import { RunFolder } from "./folders/run-folder.js";
import type { Platform } from "./platform.js";
import { dataOptions, openDataset, sourceOf, type DataNeeds } from "./steps/data.js";
import { needsOf, readDesign, recipeOptions } from "./steps/design.js";
import { deviceOptions } from "./steps/device.js";
import { checkOptions, Job, jobOptions, pathOption } from "./steps/job.js";
import { scoreSamples } from "./steps/scoring.js";
import { runOptions, trainRun, type RunRequest, type TrainedRun } from "./steps/train-run.js";

const trainOptions = z.strictObject({
  ...dataOptions,
  /** The folder for the run. */
  out: pathOption,
  ...recipeOptions,
  ...runOptions,
  ...deviceOptions,
  ...jobOptions,
});

export type TrainOptions = z.input<typeof trainOptions>;

export interface TrainResult {
  /** The folder of the model that was kept. */
  model: string;
  /** The epoch that it is from, and its scores. */
  epoch: number;
  validation?: EpochLog["validation"];
  test?: Assessment;
  /** How many epochs were trained. */
  epochs: number;
  chosenBy: "validation loss" | "last epoch";
}

/** For a front that makes its own data, or shows more of a run than its events. */
export interface TrainHooks extends Pick<RunRequest, "watch"> {
  dataset?: (needs: DataNeeds) => Dataset;
}

/** Trains a model. The same call again resumes. */
export async function train(
  platform: Platform,
  given: TrainOptions,
  hooks: TrainHooks = {},
): Promise<TrainResult> {
  const options = checkOptions(trainOptions, given);
  const job = new Job(platform, options);
  // Refuses a folder of other files before the slow work of reading a model and the images.
  await RunFolder.open(platform, options.out);
  const design = await readDesign(job, options);
  const [source, needs] = [sourceOf(options), needsOf(design)];
  const dataset = hooks.dataset?.(needs) ?? (await openDataset(job, source, needs));
  try {
    const plan = planRun(design, dataset);
    const request = { ...options, source, watch: hooks.watch };
    return await trainRun(job, plan, request, (run) => resultOf(job, plan, run));
  } finally {
    await dataset.close();
  }
}

async function resultOf(job: Job, plan: Plan, run: TrainedRun): Promise<TrainResult> {
  const { epoch, validation } = bestEpoch(run.log, plan.recipe);
  return {
    model: run.folder.modelPath,
    epoch,
    ...(validation && { validation }),
    ...(plan.splits.test.length > 0 && { test: await scoreTestOnce(job, plan, run) }),
    epochs: run.log.length,
    chosenBy: validation && plan.recipe.validation > 0 ? "validation loss" : "last epoch",
  };
}

async function scoreTestOnce(
  job: Job,
  { dataset, splits, recipe }: Plan,
  { device, folder }: TrainedRun,
): Promise<Assessment> {
  const { storage, paths } = job.platform;
  const file = paths.join(folder.path, "test.json");
  if (await storage.exists(file)) return (await readJson(storage, file)) as Assessment;
  const model = await job.readModel(folder.modelPath);
  const subset = { dataset, samples: splits.test, modality: recipe.modality };
  const cases = await scoreSamples(device, model, subset, job.progress("Scoring the test groups"));
  const metrics = assess(cases, model.classes);
  await writeJson(storage, file, metrics);
  return metrics;
}
