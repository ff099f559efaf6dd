// A study's folder: study.json, samples.csv, a run in VARIANT/fold-N for each task, predictions.csv and metrics.json.
import { groupBy } from "../../collections.js";
import { imageColumns, type Sample } from "../../data/dataset.js";
import { rowOf } from "../../data/sample-table.js";
import { InputError, option } from "../../errors.js";
import { ruleOf } from "../../evaluate/decision.js";
import { needsValidation } from "../../evaluate/operating-point.js";
import { INPUTS, type Inputs } from "../../models/covariates.js";
import type { Decision } from "../../models/stored.js";
import { isOutgrownFold, lengthenRun, openStudy } from "../../records/migrations/index.js";
import { RECIPE_FILE, SAMPLES_FILE } from "../../records/run-record.js";
import {
  decodeFold,
  encodeStudy,
  FOLD_FILE,
  STUDY_FILE,
  STUDY_FORMAT,
  withRows,
  type FoldAnswers,
  type FoldRecord,
  type StoredStudy,
  type StudyRecord,
} from "../../records/study-record.js";
import { checkFoldDecisions, decideFolds, isDecided } from "../../study/decisions.js";
import { growStudy } from "../../study/growth.js";
import { learningCurves, type TrainedOn } from "../../study/learning-curve.js";
import { studyOutcome, type ScoredFold } from "../../study/outcomes.js";
import { rescored, type Rescoring } from "../../study/rescoring.js";
import type { PrimaryMetric } from "../../study/results.js";
import { rowsOf } from "../../study/rows.js";
import { isTestedIn, seedOf, roundOf, tasksOf, type Task } from "../../study/tasks.js";
import type { Outputs } from "../outputs/outputs.js";
import { resultsOfStudy } from "../outputs/result-files.js";
import type { Platform } from "../platform.js";
import { FeatureFolder } from "./feature-folder.js";
import { jsonText } from "./json-files.js";
import { Place } from "./place.js";
import { RunFolder } from "./run-folder.js";
import { metricsFile, predictionsFile, type FinishedStudy } from "./study-outcome.js";

/** The study that a command asks for. Its samples have their folds, unless they are not the recorded ones. */
export interface Proposal {
  record: StudyRecord;
  samples: Sample[];
  /** Why the data is not that of the study in the folder. */
  dataChange?: string;
}

type ReadFold = ScoredFold & { trainedOn?: TrainedOn };

export async function isStudy(platform: Platform, path: string): Promise<boolean> {
  return new Place(platform, path).exists(STUDY_FILE);
}

/** Reads a study whose runs have all finished, and computes its results. */
export async function readStudy(
  platform: Platform,
  path: string,
  { primary, anonymous, ...rescoring }: Rescoring & { primary?: PrimaryMetric; anonymous?: boolean } = {},
  samples?: Sample[],
): Promise<FinishedStudy> {
  const record = await readStudyRecord(platform, path);
  if (!record) throw new InputError(`${path} holds no study.`);
  const variants = record.variants.map((variant, at) =>
    anonymous && variant.namedAfterFile ? { ...variant, name: `variant ${at + 1}` } : variant,
  );
  const shown = { ...record, variants, primary: primary ?? record.primary };
  return new StudyFolder(platform, path, shown).readResults(samples, rescoring);
}

/** Gives nothing for a new or empty folder, and refuses one that holds anything but a study. */
export async function readStudyRecord(platform: Platform, path: string): Promise<StoredStudy | undefined> {
  const place = new Place(platform, path);
  if (await place.holdsNoRecord()) return undefined;
  const json = await place.readJson(STUDY_FILE);
  if (json !== undefined) return openStudy(json, place);
  throw new InputError(`${path} holds files that are not a study's. Choose a new or empty folder.`, {
    option: "out",
  });
}

/** Several processes may share one, since each run has a lock of its own. */
export class StudyFolder extends Place {
  readonly tasks: Task[];
  /** Those that train on all their data, whose models are the study's. The rest are the learning curves'. */
  readonly fullTasks: Task[];
  /** Shared by all its runs. */
  readonly features: FeatureFolder;

  constructor(
    platform: Platform,
    path: string,
    readonly record: StoredStudy,
  ) {
    super(platform, path);
    this.features = new FeatureFolder(platform, path);
    this.tasks = tasksOf(record);
    this.fullTasks = this.tasks.filter(({ share }) => share === 1);
  }

  /** Records a new study, or what the one here has grown into. The folder is locked only if there is a change. */
  static async claim(platform: Platform, path: string, proposal: Proposal): Promise<StudyFolder> {
    const grow = async (): Promise<{ folder: StudyFolder; files: [string, string][] }> => {
      const there = await readStudyRecord(platform, path);
      const record = there
        ? await new StudyFolder(platform, path, there).grownInto(proposal)
        : proposal.record;
      const folder = new StudyFolder(platform, path, withRows(record, proposal.samples.map(rowOf)));
      const files = await folder.outdated([
        [SAMPLES_FILE, folder.sampleTable(proposal.samples)],
        [STUDY_FILE, jsonText(encodeStudy(record))],
      ]);
      return { folder, files };
    };
    const found = await grow();
    if (found.files.length === 0) return found.folder;
    return platform.storage.withLock(path, async () => {
      const { folder, files } = await grow();
      for (const task of folder.tasks) await lengthenRun(folder.runOf(task), folder.variantOf(task).recipe);
      await folder.writeRecord(files);
      return folder;
    });
  }

  variantOf(task: Task): StoredStudy["variants"][number] {
    return this.record.variants[task.variant];
  }

  /** Absent if the study has only one. */
  seedOf(task: Task): number | undefined {
    return this.record.seeds > 1 ? seedOf(this.variantOf(task).recipe, task.repeat) : undefined;
  }

  /** The first seed's runs are those of a study that has no other. */
  runPath(task: Task): string {
    const name = `fold-${task.fold}${task.repeat > 0 ? `-seed-${this.seedOf(task)}` : ""}`;
    return this.pathOf(
      this.variantOf(task).folder,
      task.share < 1 ? `${name}-share-${100 * task.share}` : name,
    );
  }

  /** A fold that was scored with another operating point, or other clinical values, has still to be scored again. */
  async isFinished(task: Task): Promise<boolean> {
    const fold = (await this.runOf(task).readJson(FOLD_FILE)) as Partial<FoldRecord> | null | undefined;
    if (fold === undefined || isOutgrownFold(fold, this.variantOf(task).recipe)) return false;
    if (fold?.covariates !== this.record.covariates?.digest) return false;
    return JSON.stringify(fold?.options) === JSON.stringify(this.record.decision);
  }

  /** The numbers of the tasks that are still to do. */
  async outstanding(): Promise<number[]> {
    const finished = await Promise.all(this.tasks.map((task) => this.isFinished(task)));
    return this.tasks.filter((_, at) => !finished[at]).map(({ number }) => number);
  }

  /** `answersFrom` gives a row for each sample of the fold or held out, in the order of the sample table and the classes. */
  saveFold(task: Task, answersFrom: (inputs: Inputs) => FoldAnswers, trainedOn?: TrainedOn): Promise<void> {
    const { decision: options, covariates } = this.record;
    const fold: FoldRecord = {
      format: STUDY_FORMAT,
      samples: this.testedBy(task),
      ...answersFrom("both"),
      options,
      trainedOn,
      covariates: covariates?.digest,
      alone: covariates && { images: answersFrom("images"), values: answersFrom("values") },
    };
    return this.runOf(task).write(FOLD_FILE, `${JSON.stringify(fold)}\n`);
  }

  /** Gives each fold its threshold, once all the folds of its variant and seed are scored. Any process may do it. */
  async chooseOperatingPoints(): Promise<void> {
    const { classes, decision: options } = this.record;
    if (!options || !needsValidation(options)) return;
    const left = await this.outstanding();
    for (const round of groupBy(this.tasks, roundOf).values()) {
      if (round.some(({ number }) => left.includes(number))) continue;
      const read = (inputs: Inputs): Promise<ReadFold[]> =>
        Promise.all(round.map((task) => this.readFold(task, inputs)));
      const both = await read("both");
      if (both.every((fold) => isDecided(fold, options))) continue;
      const folds = { both, images: await read("images"), values: await read("values") };
      const decided = new Map(INPUTS.map((inputs) => [inputs, decideFolds(folds[inputs], classes, options)]));
      for (const [at, { task, trainedOn }] of both.entries()) {
        const decisionFor = (inputs: Inputs): Decision => decided.get(inputs)![at];
        const run = await RunFolder.open(this.platform, this.runPath(task));
        const model = await run.loadModel();
        const alone = { images: decisionFor("images"), values: decisionFor("values") };
        const covariates = model.covariates && { ...model.covariates, alone };
        // The model goes first, so that a kill between the two leaves the fold undecided.
        await run.saveModel({ ...model, covariates, decision: decisionFor("both") });
        const answersFrom = (inputs: Inputs): FoldAnswers => ({
          probabilities: folds[inputs][at].predictions.map(({ probabilities }) => probabilities),
          decision: decisionFor(inputs),
        });
        await this.saveFold(task, answersFrom, trainedOn);
      }
    }
  }

  /** The decision that these options give the run in this folder, if that is one of the study's. Nothing is stored. */
  async decisionOf(run: string, options: Rescoring, inputs: Inputs): Promise<Decision | undefined> {
    const { resolve } = this.platform.paths;
    const own = this.tasks.find((task) => resolve(this.runPath(task)) === resolve(run));
    if (!own) return undefined;
    await this.checkFinished();
    const { classes, rows } = this.record;
    if (!options.merge) checkFoldDecisions(options, classes, rows);
    const round = this.tasks.filter((task) => roundOf(task) === roundOf(own));
    const folds = await Promise.all(round.map((task) => this.readFold(task, inputs)));
    return rescored(folds, classes, options)[round.indexOf(own)].decision;
  }

  async checkFinished(): Promise<void> {
    const { length } = this.fullTasks;
    const left = (await this.outstanding()).filter((number) => number <= length);
    if (left.length === 0) return;
    throw new InputError(
      `${this.path} has finished ${length - left.length} of its ${length} runs. Repeat its study command to finish it.`,
    );
  }

  /** `samples` are the study's own, in its order. They say where each image is now. */
  async readResults(samples?: Sample[], rescoring: Rescoring = {}): Promise<FinishedStudy> {
    await this.checkFinished();
    const { record, fullTasks } = this;
    const runs = fullTasks.map((task) => ({
      variant: this.variantOf(task).name,
      fold: task.fold,
      seed: this.seedOf(task),
      path: this.runPath(task),
    }));
    const hasCurves = record.learningCurve && (await this.outstanding()).length === 0;
    const folds = await Promise.all(
      (hasCurves ? this.tasks : fullTasks).map((task) => this.readFold(task, "both", samples)),
    );
    if (!folds.every((fold) => isDecided(fold, record.decision)))
      throw new InputError(
        `${this.path} has not yet chosen its thresholds. Repeat its study command to finish it.`,
      );
    if (!rescoring.merge && needsValidation(rescoring))
      checkFoldDecisions(
        { ...rescoring, positive: rescoring.positive ?? record.decision?.positive },
        record.classes,
        record.rows,
      );
    const scored = { ...record, classes: rescoring.merge?.classes ?? record.classes };
    const curves = hasCurves ? learningCurves(scored, rescored(folds, record.classes, rescoring)) : undefined;
    // Each row of the results is scored as a variant of its own, which pairs the differences between them.
    const rows = rowsOf(record.variants, !!record.covariates);
    const byRow: ScoredFold[] = [];
    for (const [place, { name, variant, inputs = "both" }] of rows.entries()) {
      for (const task of fullTasks.filter((each) => each.variant === variant)) {
        const { predictions, decision } = await this.readFold(task, inputs, samples);
        const named = predictions.map((each) => ({ ...each, variant: name }));
        byRow.push({ task: { ...task, variant: place }, predictions: named, decision });
      }
    }
    const variants = rows.map(({ name, variant }) => ({ ...record.variants[variant], name }));
    const decided = rescored(byRow, record.classes, rescoring);
    return {
      ...studyOutcome({ ...scored, variants }, decided),
      decisions: rows.map((_, row) =>
        decided.filter(({ task }) => task.variant === row).map(({ decision }) => decision),
      ),
      record,
      runs,
      learningCurves: curves,
    };
  }

  async saveResults(study: FinishedStudy, outputs: Outputs): Promise<void> {
    const [files, { classes }] = [resultsOfStudy(this.platform.paths, this.path), this.record];
    await outputs.write(files.predictions, predictionsFile(study.predictions, classes));
    if (study.test)
      await outputs.write(files.testPredictions, predictionsFile(study.test.predictions, classes));
    await outputs.write(files.metrics, jsonText(metricsFile(study)));
  }

  private async grownInto({ record, samples, dataChange }: Proposal): Promise<StudyRecord> {
    const hasBegun = await Promise.all(this.tasks.map(async (task) => this.runOf(task).exists(RECIPE_FILE)));
    const existing = {
      study: this.record,
      contents: await this.list(),
      begun: this.tasks.filter((_, at) => hasBegun[at]),
      hasPairs: samples.some(({ paired }) => paired),
    };
    const { grown, obstacles } = growStudy(existing, record);
    if (dataChange) obstacles.push(dataChange);
    if (obstacles.length === 0) return grown;
    throw new InputError(
      `${this.path} holds a different study:\n${obstacles.map((line) => `  ${line}\n`).join("")}` +
        `Repeat that study's command to go on with it, or choose another ${option("out")}. A study can only gain variants, seeds and epochs.`,
    );
  }

  private runOf(task: Task): Place {
    return new Place(this.platform, this.runPath(task));
  }

  private testedBy({ fold }: Task): number[] {
    return this.record.rows.flatMap((row, at) => (isTestedIn(fold, row.fold!) ? at : []));
  }

  /** Without clinical values, a fold has one set of answers, whatever `inputs` is. */
  private async readFold(task: Task, inputs: Inputs, own?: Sample[]): Promise<ReadFold> {
    const [{ classes, rows, modalities }, run] = [this.record, this.runOf(task)];
    const json = await run.readJson(FOLD_FILE);
    const { samples, trainedOn, alone, ...joined } = decodeFold(
      json,
      run.pathOf(FOLD_FILE),
      this.testedBy(task),
      classes.length,
    );
    const { probabilities, decision } = alone && inputs !== "both" ? alone[inputs] : joined;
    const common = {
      variant: this.variantOf(task).name,
      seed: this.seedOf(task),
      rule: ruleOf({ classes, decision }),
    };
    const predictions = samples.map((sample, at) => {
      const { name, group, label, fold } = rows[sample];
      const image = own ? imageColumns(own[sample][modalities[0]]!) : { image: name };
      return {
        ...common,
        ...image,
        sample,
        group,
        fold: fold!,
        label: classes.indexOf(label),
        probabilities: probabilities[at],
      };
    });
    return { task, predictions, decision, trainedOn };
  }
}
