import { z } from "zod";
import type { Dataset } from "../data/dataset.js";
import { type Grouping, groupingOf } from "../data/groups/grouping.js";
import { assess, type Assessment } from "../evaluate/assessment.js";
import type { GroupedCase } from "../evaluate/cases.js";
import { failuresOf } from "../evaluate/failures.js";
import type { Exposure } from "../evaluate/leaks.js";
import { computeMetrics } from "../evaluate/metrics.js";
import { asksForDecision } from "../evaluate/operating-point.js";
import type { Decision, StoredModel } from "../models/stored.js";
import { differencesBetween, digestOfModel } from "../records/run-record.js";
import { headline, type Headline } from "../report/headline.js";
import { AUTO } from "../train/auto.js";
import { fewGroupsAdvice } from "../train/auto-wording.js";
import type { EpochLog } from "../train/checkpoint.js";
import type { Design } from "../train/design.js";
import { planRun, type Plan } from "../train/plan.js";
import { choosesEpoch } from "../train/recipe.js";
import { bestEpoch } from "../train/run.js";
import { readJson, writeJson } from "./folders/json-files.js";
import { RunFolder } from "./folders/run-folder.js";
import { predictionsFile } from "./folders/study-outcome.js";
import { outputOptions, Outputs } from "./outputs/outputs.js";
import { testPredictionsOfRun } from "./outputs/result-files.js";
import type { Platform } from "./platform.js";
import { checkCovariatesFor, covariateOptions, describeCovariates } from "./steps/covariates.js";
import { encodeSlidesFirst } from "./steps/damaged-slides.js";
import {
  dataOptions,
  openDataset,
  sourceOf,
  sourceToResume,
  withDamagedSlides,
  withTiling,
} from "./steps/data.js";
import { askedOfRun, checkDecisionFor, decisionOptions, settleDecision } from "./steps/decision.js";
import { needsOf, onRecipeOf, readDesign, recipeOptions } from "./steps/design.js";
import { deviceOptions } from "./steps/device.js";
import { SpareDevice } from "./steps/spare-device.js";
import { checkOptions, Job, jobOptions, pathOption } from "./steps/job.js";
import { clearOf, exposureOfStart, inheritedBy, leaksInto } from "./steps/leaks.js";
import { asOneFold, scoreSamples } from "./steps/scoring.js";
import { runOptions, trainRun, type RunRequest, type TrainedRun } from "./steps/train-run.js";

export const trainOptions = z.strictObject({
  ...dataOptions,
  out: pathOption.meta({ value: "run", help: "the folder for the run" }),
  ...outputOptions,
  ...recipeOptions,
  ...covariateOptions,
  ...decisionOptions,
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
  chosenBy: "validation loss" | "weighted validation loss" | "last epoch";
  /** The model's temperature and threshold, if it has them. */
  decision?: Decision;
  /** Whether the groups are the user's own, were found in the data, or are not known to be patients. */
  grouping: Grouping;
  /** Leaks and failures in the test, or in the validation groups if there is no test. */
  warnings: string[];
  /** The test's figure that the terminal and a report lead with. */
  headline?: Headline;
}

/** For a front that shows more of a run than its events. */
export type TrainHooks = Pick<RunRequest, "watch">;

/** Trains a model. The same call again resumes. */
export async function train(
  platform: Platform,
  given: TrainOptions,
  hooks: TrainHooks = {},
): Promise<TrainResult> {
  const options = checkOptions(trainOptions, given);
  const job = new Job(platform, options);
  // Refuses a folder of other files before the slow work of reading a model and the images.
  const folder = await RunFolder.open(platform, options.out);
  const { record } = folder;
  const design = await readDesign(job, onRecipeOf(options, record?.recipe));
  const source = sourceToResume(platform, sourceOf(options), record);
  job.spareDevice = new SpareDevice(platform);
  if (!record && !options.device) job.spareDevice.prepare(options, design);
  try {
    return await trainOn(job, design, folder, { ...options, source, watch: hooks.watch });
  } finally {
    await job.spareDevice.close();
  }
}

async function trainOn(
  job: Job,
  design: Design,
  folder: RunFolder,
  request: z.output<typeof trainOptions> & Pick<RunRequest, "source" | "watch">,
): Promise<TrainResult> {
  const [{ platform }, { record, testPath }] = [job, folder];
  const dataset = await openDataset(job, request.source, needsOf(design));
  try {
    const inherited = await (record
      ? inheritedBy(job, folder.path, record)
      : exposureOfStart(job, design.recipe));
    const plan = await clearOf(inherited, planRun(design, await asRecorded(folder, design, dataset)));
    const asked = await askedOfRun(job, folder, request);
    await checkDecisionFor(job, plan, asked, folder);
    checkCovariatesFor(plan, asked.covariate);
    const outputs = new Outputs(platform, request);
    if (
      plan.splits.test.length > 0 &&
      (asksForDecision(request) || request.covariate.length > 0 || !(await platform.storage.exists(testPath)))
    )
      await outputs.claim([testPredictionsOfRun(platform.paths, request.out)]);
    const damaged = record ? [] : await encodeSlidesFirst(job, design, dataset, request);
    if (damaged.length > 0)
      return await trainOn(job, design, folder, {
        ...request,
        source: withDamagedSlides(request.source, damaged),
      });
    for (const line of describeCovariates(dataset.samples, asked.covariate)) job.status(line);
    if (!record && request.recipe === AUTO) job.note(...fewGroupsAdvice(plan));
    const asksForAny = asksForDecision(asked) || asked.covariate.length > 0;
    const replaces = asksForDecision(asked) || asksForDecision(request);
    return await trainRun(
      job,
      plan,
      {
        ...request,
        source: withTiling(request.source, dataset),
        inherited,
        asked: asksForAny ? asked : undefined,
      },
      async (run) =>
        resultOf({
          ...run,
          job,
          outputs,
          plan,
          inherited,
          model: await settleDecision(job, plan, run, asked, { replaces }),
        }),
    );
  } finally {
    await dataset.close();
  }
}

/** A run that has begun keeps the order and the splits of its sample table. */
async function asRecorded(folder: RunFolder, design: Design, dataset: Dataset): Promise<Dataset> {
  const { record } = folder;
  const samples = record ? await record.find(dataset.samples) : dataset.samples;
  if (samples) return { ...dataset, samples };
  const { recipe } = planRun(design, dataset);
  const differences = differencesBetween(record!, { recipe, start: await digestOfModel(design.start) });
  throw folder.refusal(
    [...differences, "the data has other images, labels, groups, boxes or splits"],
    "data",
  );
}

interface FinishedRun extends TrainedRun {
  job: Job;
  outputs: Outputs;
  plan: Plan;
  inherited: Exposure;
  model: StoredModel;
}

async function resultOf(run: FinishedRun): Promise<TrainResult> {
  const { plan, log, model } = run;
  const { epoch, validation } = bestEpoch(log, plan.recipe);
  const test = plan.splits.test.length > 0 ? await scoreTestOnce(run) : undefined;
  const loss = validation?.weightedLoss === undefined ? "validation loss" : "weighted validation loss";
  return {
    model: run.folder.modelPath,
    epoch,
    ...(validation && { validation }),
    ...(test && { test }),
    epochs: log.length,
    chosenBy: validation && choosesEpoch(plan.recipe) && !plan.recipe.pool ? loss : "last epoch",
    ...(model.decision && { decision: model.decision }),
    grouping: groupingOf(plan.dataset.samples),
    warnings: test?.warnings ?? (validation ? await validationFailures(run) : []),
    ...(test && { headline: headline({ pooled: test }) }),
  };
}

async function scoreTestOnce(run: FinishedRun): Promise<Assessment> {
  const { job, plan, inherited, folder, model } = run;
  const { storage, paths } = job.platform;
  if (await storage.exists(folder.testPath)) return (await readJson(storage, folder.testPath)) as Assessment;
  const cases = await score(run, "test");
  const rows = asOneFold(cases, plan.splits.test, { variant: "", modality: plan.recipe.modality });
  await run.outputs.write(testPredictionsOfRun(paths, folder.path), predictionsFile(rows, model.classes, []));
  const metrics = assess(cases, model.classes, model.decision);
  metrics.warnings.unshift(...(await leaksInto(plan.splits.test, inherited, "test image")));
  await writeJson(storage, folder.testPath, metrics);
  return metrics;
}

async function validationFailures(run: FinishedRun): Promise<string[]> {
  const metrics = computeMetrics(await score(run, "validation"), run.model.classes);
  return failuresOf(metrics).map((failure) => `Validation: ${failure}`);
}

function score(
  { job, device, plan, model, features }: FinishedRun,
  split: "validation" | "test",
): Promise<GroupedCase[]> {
  const subset = {
    dataset: plan.dataset,
    samples: plan.splits[split],
    modality: plan.recipe.modality,
    features,
  };
  return scoreSamples(device, [model], subset, job.progress(`Scoring the ${split} groups`));
}
