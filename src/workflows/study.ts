import { z } from "zod";
import type { Dataset } from "../data/dataset.js";
import { InputError, option } from "../errors.js";
import { withValues } from "../evaluate/covariates/covariates.js";
import { checkSubgroups } from "../evaluate/subgroups.js";
import { asksForDecision } from "../evaluate/operating-point.js";
import { givenOnly, type Inputs } from "../models/covariates.js";
import { counted, listed } from "../phrases.js";
import { ownPartOf } from "../study/decisions.js";
import type { FoldAnswers, StudyRecord } from "../records/study-record.js";
import { withShare } from "../study/learning-curve.js";
import { readersOf, type ReaderContext } from "../study/readers/columns.js";
import { compareReaders } from "../study/readers/comparison.js";
import { planFold, seedOf, tasksOf, type Task } from "../study/tasks.js";
import { readStudyRecord, StudyFolder, type Proposal } from "./folders/study-folder.js";
import { metricsFile, type StudyMetrics } from "./folders/study-outcome.js";
import { outputOptions, Outputs } from "./outputs/outputs.js";
import { reportFiles } from "./outputs/report-files.js";
import { resultsOfStudy } from "./outputs/result-files.js";
import type { Platform } from "./platform.js";
import { contentOptions, writeReport } from "./report.js";
import { covariateOptions } from "./steps/covariates.js";
import { encodeSlidesFirst } from "./steps/damaged-slides.js";
import { dataOptions, sourceOf, sourceToResume } from "./steps/data.js";
import { decisionOptions, settleDecision } from "./steps/decision.js";
import { recipeOptions } from "./steps/design.js";
import { deviceOptions, forInference, onDevice } from "./steps/device.js";
import { SpareDevice } from "./steps/spare-device.js";
import { checkOptions, Job, jobOptions, pathOption } from "./steps/job.js";
import { exposureOfStart, leaksInto } from "./steps/leaks.js";
import { inOrderOf, scoreSamples } from "./steps/scoring.js";
import { announceStudy, proposeStudy, StudyData } from "./steps/study-setup.js";
import { readDesigns } from "./steps/study-variants.js";
import { runOptions, trainRun, type TrainedRun } from "./steps/train-run.js";

const MOST_SEEDS = 100;

export const studyOptions = z.strictObject({
  ...dataOptions,
  out: pathOption.meta({ value: "dir", help: "the folder for the study" }),
  ...outputOptions,
  folds: z.int().min(2).default(5).meta({ value: "n", help: "how many folds" }),
  compare: z.array(z.string()).min(1).optional().meta({
    value: "a,b",
    help: "objectives, architectures, pooling heads, recipes or starting models, alone or joined by +, such as none,full,Wang=resnet50+teacher",
  }),
  seeds: z.int().min(1).max(MOST_SEEDS).default(1).meta({
    value: "n",
    help: "train each variant this many times, with seeds that count up from the recipe's",
  }),
  learningCurve: z.boolean().optional().meta({
    section: "Results",
    help: "would more data help? Also train on a quarter and a half of the patients, which triples the time",
  }),
  task: z
    .int()
    .min(1)
    .optional()
    .meta({ section: "Cluster", value: "n", help: "do only this run, counting from 1, for any scheduler" }),
  ...recipeOptions,
  ...covariateOptions,
  ...decisionOptions,
  ...contentOptions,
  ...runOptions,
  ...deviceOptions,
  ...jobOptions,
});

export type StudyOptions = z.input<typeof studyOptions>;
export type StudyRequest = z.output<typeof studyOptions>;

export interface TaskResult {
  /** The folder of the task's run. */
  run: string;
  /** The numbers of the tasks that are still to do. */
  left: number[];
}

/** Cross-validates and compares models, and writes a report. The same call again does what is left or new. */
export async function study(platform: Platform, given: StudyOptions): Promise<StudyMetrics | TaskResult> {
  const options = checkOptions(studyOptions, given);
  const job = new Job(platform, options);
  return withStudy(job, options, async (folder, data) => {
    const chosen = chosenTask(options, data, folder.record);
    for (const task of chosen ? [chosen] : folder.tasks) {
      if (!(await folder.isFinished(task))) await trainAndTest(job, task, folder, data, options);
    }
    await folder.chooseOperatingPoints();
    if (chosen) return { run: folder.runPath(chosen), left: await folder.outstanding() };
    return conclude(job, folder, await data.any(), options);
  });
}

/** Checks and records a study without training, for a scheduler. Gives the tasks that are still to do. */
export async function prepareStudy(platform: Platform, given: StudyOptions): Promise<number[]> {
  const options = checkOptions(studyOptions, given);
  return withStudy(new Job(platform, options), options, (folder) => folder.outstanding(), { trains: false });
}

async function withStudy<T>(
  job: Job,
  options: StudyRequest,
  work: (folder: StudyFolder, data: StudyData) => Promise<T>,
  { trains = true } = {},
): Promise<T> {
  // Refuses a folder of other files before the slow work of reading models and images.
  const earlier = await readStudyRecord(job.platform, options.out);
  if (options.task === undefined) {
    const { paths } = job.platform;
    await new Outputs(job.platform, options).claim([
      ...Object.values(resultsOfStudy(paths, options.out)),
      ...reportFiles(paths, options.out, { study: true, otherData: false }),
    ]);
  }
  const data = new StudyData(
    job,
    sourceToResume(job.platform, sourceOf(options), earlier),
    await readDesigns(job, options, earlier),
    earlier,
  );
  const variant = chosenTask(options, data, earlier)?.variant ?? 0;
  job.spareDevice = new SpareDevice(job.platform);
  if (trains && !earlier && !options.device) job.spareDevice.prepare(options, data.designs[variant]);
  try {
    const propose = async (): Promise<{ dataset: Dataset; proposal: Proposal }> => {
      const dataset = await data.of(variant);
      checkSubgroups(dataset.samples, options.by);
      const proposal = await proposeStudy(job, data, dataset, options, earlier);
      const readers = readersOf(options.reader, dataset.samples, readerContext(proposal.record));
      // A scheduler's tasks would each encode all the slides at once.
      const isAlone = trains && !earlier && options.task === undefined;
      const damaged = isAlone ? await encodeSlidesFirst(job, data.designs[variant], dataset, options) : [];
      if (damaged.length > 0) return data.leaveOut(damaged).then(propose);
      for (const { reading } of readers) if (reading) job.status(reading);
      return { dataset, proposal };
    };
    const { dataset, proposal } = await propose();
    const folder = await StudyFolder.claim(job.platform, options.out, proposal);
    data.follow(folder.record);
    announceStudy(job, folder.record, dataset);
    const finished = folder.tasks.length - (await folder.outstanding()).length;
    if (finished > 0) job.status(`Finished already: ${finished} of ${counted(folder.tasks.length, "run")}.`);
    return await work(folder, data);
  } finally {
    await job.spareDevice.close();
    await data.close();
  }
}

function chosenTask(request: StudyRequest, { designs }: StudyData, earlier?: StudyRecord): Task | undefined {
  const { task, seeds, folds, learningCurve = earlier?.learningCurve } = request;
  if (task === undefined) return undefined;
  const tasks = tasksOf({ variants: designs, seeds, folds, learningCurve });
  if (task <= tasks.length) return tasks[task - 1];
  const size = listed([
    counted(designs.length, "variant"),
    seeds > 1 && `${seeds} seeds`,
    `${folds} folds`,
    learningCurve && "a learning curve",
  ]);
  throw new InputError(
    `${option("task", task)} is not one of this study's. With ${size}, they are 1 to ${tasks.length}.`,
  );
}

async function trainAndTest(
  job: Job,
  task: Task,
  study: StudyFolder,
  data: StudyData,
  options: StudyRequest,
): Promise<void> {
  const { classes, source, seeds, covariates, decision = {} } = study.record;
  const { name, recipe } = study.variantOf(task);
  const seed = seedOf(recipe, task.repeat);
  const title = `${name}, fold ${task.fold}${seeds > 1 ? `, seed ${seed}` : ""}`;
  job.status(
    `Run ${task.number} of ${study.tasks.length}: ${title}${task.share < 1 ? `, on ${100 * task.share}% of its groups` : ""}`,
  );
  const design = { ...data.designs[task.variant], recipe: { ...recipe, seed } };
  const whole = planFold(design, await data.of(task.variant), task.fold);
  const { plan, trainedOn } =
    task.share < 1 ? withShare(whole, task.share, task.fold) : { plan: whole, trainedOn: undefined };
  const inherited = await exposureOfStart(job, plan.recipe);
  job.note(...(await leaksInto(plan.splits.test, inherited, "test image")));
  const runsLeft = (await study.outstanding()).length;
  // When the folds predict together, the first alone judges which images are unlike.
  const warns = task.fold === 1 && task.repeat === 0 && task.share === 1;
  const request = {
    ...options,
    out: study.runPath(task),
    source,
    inherited,
    runsLeft,
    warns,
    features: study.features,
  };

  const test = async (run: TrainedRun): Promise<void> => {
    const model = await settleDecision(
      job,
      plan,
      run,
      { ...ownPartOf(decision), covariate: covariates?.columns },
      {
        replaces: asksForDecision(decision),
      },
    );
    const subset = {
      dataset: plan.dataset,
      samples: plan.splits.test,
      modality: plan.recipe.modality,
      features: run.features,
    };
    const images = await scoreSamples(
      run.device,
      [givenOnly("images", model)],
      subset,
      job.progress("Scoring the test fold"),
    );
    const answersFrom = (inputs: Inputs): FoldAnswers => {
      const given = givenOnly(inputs, model);
      const rows = withValues(
        [given],
        subset.samples,
        images.map((each) => each.probabilities),
      );
      const scored = inOrderOf(
        classes,
        given,
        images.map((each, at) => ({ ...each, probabilities: rows[at] })),
      );
      return { probabilities: scored.map((each) => each.probabilities), decision: given.decision };
    };
    await study.saveFold(task, answersFrom, trainedOn);
  };
  await trainRun(job, plan, request, test);
}

async function conclude(
  job: Job,
  folder: StudyFolder,
  dataset: Dataset,
  options: StudyRequest,
): Promise<StudyMetrics> {
  const finished = await folder.readResults(dataset.samples);
  const context = readerContext(folder.record);
  const readers = readersOf(options.reader, dataset.samples, context);
  for (const outcome of [finished, finished.test])
    if (outcome) outcome.readers = compareReaders(readers, outcome.predictions, dataset.samples, context);
  const outputs = new Outputs(job.platform, options);
  await folder.saveResults(finished, outputs);
  job.status("Writing the report");
  const { images = true, anonymous = false } = folder.record;
  const { by, reader } = options;
  const internal = { data: dataset, own: dataset.samples };
  const data = {
    kind: "study" as const,
    folder: folder.path,
    internal,
    mapLabel: folder.record.source.mapLabel,
  };
  await onDevice(job, forInference(options), (device) =>
    writeReport(job, device, data, { out: folder.path, outputs, images, anonymous, by, reader }),
  );
  return metricsFile(finished);
}

function readerContext({ classes, decision, source }: StudyRecord): ReaderContext {
  return { classes, positive: decision?.positive, mapLabel: source.mapLabel };
}
