// A study's folder: study.json, a run in VARIANT/fold-N for each task, predictions.csv and metrics.json.
import { z } from "zod";
import { groupBy } from "../../collections.js";
import { HELD_OUT } from "../../data/splits/folds.js";
import { InputError, option } from "../../errors.js";
import { ruleOf } from "../../evaluate/decision.js";
import { meanDecision, type DecisionOptions } from "../../evaluate/operating-point.js";
import { formatUpTo, validated } from "../../models/io/json.js";
import { storedDecisionSchema } from "../../models/io/timm-config.js";
import type { Decision } from "../../models/stored.js";
import { meanOverModels, studyResults, type OutOfFold, type PrimaryMetric } from "../../study/results.js";
import { isTestedIn, seedOf, taskOf, type Task } from "../../study/tasks.js";
import { isFinished as hasEnded } from "../../train/run.js";
import type { Outputs } from "../outputs/outputs.js";
import { resultsOfStudy } from "../outputs/result-files.js";
import type { Platform } from "../platform.js";
import { FeatureFolder } from "./feature-folder.js";
import { jsonText, readJson, writeJson } from "./json-files.js";
import { IGNORED_FILE, RunFolder } from "./run-folder.js";
import { growStudy, lengthsOf, type Existing, type Proposal } from "./study-growth.js";
import { metricsFile, predictionsFile, type FinishedStudy, type Outcome } from "./study-outcome.js";
import { decodeStudy, STUDY_FORMAT, type StudyRecord } from "./study-record.js";

const STUDY_FILE = "study.json";
/** A run is finished once it has this. */
const FOLD_FILE = "predictions.json";

/** What one run made of its test samples. */
interface Fold {
  task: Task;
  predictions: OutOfFold[];
  decision?: Decision;
}

export async function isStudy({ storage, paths }: Platform, path: string): Promise<boolean> {
  return storage.exists(paths.join(path, STUDY_FILE));
}

/** Reads a study whose runs have all finished, and computes its results. */
export async function readStudy(
  platform: Platform,
  path: string,
  { primary, anonymous }: { primary?: PrimaryMetric; anonymous?: boolean } = {},
): Promise<FinishedStudy> {
  const record = await readStudyRecord(platform, path);
  if (!record) throw new InputError(`${path} holds no study.`);
  const variants = record.variants.map((variant, at) =>
    anonymous && variant.namedAfterFile ? { ...variant, name: `variant ${at + 1}` } : variant,
  );
  return new StudyFolder(platform, path, { ...record, variants, primary: primary ?? record.primary }).read();
}

/** Gives nothing for a new or empty folder, and refuses one that holds anything but a study. */
export async function readStudyRecord(
  { storage, paths }: Platform,
  path: string,
): Promise<StudyRecord | undefined> {
  const names = await storage.list(path);
  if (names.every((name) => IGNORED_FILE.test(name))) return undefined;
  if (!names.includes(STUDY_FILE))
    throw new InputError(`${path} holds files that are not a study's. Choose a new or empty folder.`, {
      option: "out",
    });
  const file = paths.join(path, STUDY_FILE);
  return decodeStudy(await readJson(storage, file), file);
}

/** Several processes may share one, since each run has a lock of its own. */
export class StudyFolder {
  readonly tasks: Task[];
  /** Shared by all its runs. */
  readonly features: FeatureFolder;

  constructor(
    private readonly platform: Platform,
    readonly path: string,
    readonly record: StudyRecord,
  ) {
    this.features = new FeatureFolder(platform, path);
    this.tasks = Array.from({ length: record.variants.length * record.seeds * record.folds }, (_, at) =>
      taskOf(at + 1, record),
    );
  }

  /** Records a new study, or what the one here has grown into. */
  static async claim(platform: Platform, path: string, proposal: Proposal): Promise<StudyFolder> {
    const { storage, paths } = platform;
    const settle = async (): Promise<{ record: StudyRecord; isRecorded: boolean }> => {
      const there = await readStudyRecord(platform, path);
      if (!there) return { record: proposal.record, isRecorded: false };
      const existing = await new StudyFolder(platform, path, there).asExisting();
      const { record, obstacles } = await growStudy(existing, proposal);
      if (obstacles.length === 0) return { record, isRecorded: looseEnds(there) === looseEnds(record) };
      throw new InputError(
        `${path} holds a different study:\n${obstacles.map((line) => `  ${line}\n`).join("")}` +
          `Repeat that study's command to go on with it, or choose another ${option("out")}. A study can only gain variants, seeds and epochs.`,
      );
    };
    const found = await settle();
    if (found.isRecorded) return new StudyFolder(platform, path, found.record);
    return storage.withLock(path, async () => {
      const { record, isRecorded } = await settle();
      if (!isRecorded) await writeJson(storage, paths.join(path, STUDY_FILE), record);
      return new StudyFolder(platform, path, record);
    });
  }

  /** Absent if the study has only one. */
  seedOf({ variant, repeat }: Task): number | undefined {
    return this.record.seeds > 1 ? seedOf(this.record.variants[variant].recipe, repeat) : undefined;
  }

  /** The first seed's runs are those of a study that has no other. */
  runPath(task: Task): string {
    const name = `fold-${task.fold}${task.repeat > 0 ? `-seed-${this.seedOf(task)}` : ""}`;
    return this.platform.paths.join(this.path, this.record.variants[task.variant].folder, name);
  }

  /** A fold that was scored after fewer epochs, or with another operating point, has still to be scored again. */
  async isFinished(task: Task): Promise<boolean> {
    const [{ storage }, file] = [this.platform, this.foldFile(task)];
    if (!(await storage.exists(file))) return false;
    const [{ decision }, lengths] = [this.record, lengthsOf(this.record.variants[task.variant])];
    if (!decision && lengths.length === 1) return true;
    const scored = (await readJson(storage, file)) as { options?: DecisionOptions; epochs?: number } | null;
    const isWhole = (scored?.epochs ?? lengths[0]) === lengths.at(-1);
    return isWhole && JSON.stringify(scored?.options) === JSON.stringify(decision);
  }

  /** The lengths that a run has still to be trained to, in turn. The last is always the recipe's. */
  async lengthsLeft(task: Task): Promise<number[]> {
    const lengths = lengthsOf(this.record.variants[task.variant]);
    const run = await RunFolder.open(this.platform, this.runPath(task));
    if (!run.record) return lengths;
    const { recipe } = run.record;
    const next = recipe.epochs + Number(hasEnded(await run.readLog(), recipe));
    return lengths.filter((epochs) => epochs >= next || epochs === lengths.at(-1));
  }

  /** More epochs replace a run's model and its predictions, so those that it has are first copied aside. */
  async keepShorterRun(task: Task, epochs: number): Promise<void> {
    const [{ storage, paths }, scores] = [this.platform, this.foldFile(task)];
    const { record, path, modelPath } = await RunFolder.open(this.platform, this.runPath(task));
    if (!record || record.recipe.epochs >= epochs || !(await storage.exists(scores))) return;
    const model = (await storage.list(modelPath)).filter((name) => !IGNORED_FILE.test(name));
    const copy = paths.join(path, `epochs-${record.recipe.epochs}`);
    for (const file of [...model.map((name) => paths.join(modelPath, name)), scores])
      await storage.write(paths.join(copy, paths.parse(file).base), await storage.read(file));
  }

  /** The numbers of the tasks that are still to do. */
  async outstanding(): Promise<number[]> {
    const finished = await Promise.all(this.tasks.map((task) => this.isFinished(task)));
    return this.tasks.filter((_, at) => !finished[at]).map(({ number }) => number);
  }

  /** A row for each sample of the fold or held out, in the order of the record's samples and classes. */
  saveFold(task: Task, probabilities: number[][], decision?: Decision): Promise<void> {
    const samples = this.samplesOf(task);
    const text = JSON.stringify({
      format: STUDY_FORMAT,
      samples,
      probabilities,
      options: this.record.decision,
      decision,
      epochs: this.record.variants[task.variant].recipe.epochs,
    });
    return this.platform.storage.write(this.foldFile(task), `${text}\n`);
  }

  async checkFinished(): Promise<void> {
    const { tasks } = this;
    const left = (await this.outstanding()).length;
    if (left > 0) {
      throw new InputError(
        `${this.path} has finished ${tasks.length - left} of its ${tasks.length} runs. Repeat its study command to finish it.`,
      );
    }
  }

  async read(): Promise<FinishedStudy> {
    await this.checkFinished();
    const { record, tasks } = this;
    const { classes, primary } = record;
    const folds = await Promise.all(tasks.map((task) => this.readFold(task)));
    // A variant's folds with one seed are a cross-validation of their own, and one model for the samples held out.
    const rounds = [...groupBy(folds, ({ task }) => `${task.variant} ${task.repeat}`).values()];
    const predictions = rounds.flatMap((own) =>
      own.flatMap((fold) => fold.predictions).sort((a, b) => a.sample - b.sample),
    );
    const decisionOf = (some: Fold[]): Decision | undefined =>
      meanDecision(some.map(({ decision }) => decision));
    const decisions = new Map(
      record.variants.map(({ name }, at) => [
        name,
        decisionOf(folds.filter(({ task }) => task.variant === at)),
      ]),
    );
    const outcomeOf = (predictions: OutOfFold[]): Outcome => ({
      predictions,
      results: studyResults(predictions, classes, { primary, decisions }),
    });
    const heldOut = rounds.flatMap((own) => {
      const rule = ruleOf({ classes, decision: decisionOf(own) });
      const kept = own.flatMap((fold) => fold.predictions).filter(({ fold }) => fold === HELD_OUT);
      return meanOverModels(kept).map((each) => ({ ...each, rule }));
    });
    return {
      ...outcomeOf(predictions.filter(({ fold }) => fold !== HELD_OUT)),
      test: heldOut.length > 0 ? outcomeOf(heldOut) : undefined,
      record,
      runs: tasks.map((task) => ({
        variant: record.variants[task.variant].name,
        fold: task.fold,
        seed: this.seedOf(task),
        path: this.runPath(task),
      })),
    };
  }

  async saveResults(study: FinishedStudy, outputs: Outputs): Promise<void> {
    const [files, { classes }] = [resultsOfStudy(this.platform.paths, this.path), this.record];
    await outputs.write(files.predictions, predictionsFile(study.predictions, classes));
    if (study.test)
      await outputs.write(files.testPredictions, predictionsFile(study.test.predictions, classes));
    await outputs.write(files.metrics, jsonText(metricsFile(study)));
  }

  private async asExisting(): Promise<Existing> {
    const begunRuns: Existing["begunRuns"] = async () => {
      const runs = await Promise.all(
        this.tasks.map((task) => RunFolder.open(this.platform, this.runPath(task))),
      );
      return runs.flatMap(({ record }, at) =>
        record ? { ...this.tasks[at], epochs: record.recipe.epochs } : [],
      );
    };
    return { record: this.record, contents: await this.platform.storage.list(this.path), begunRuns };
  }

  private foldFile(task: Task): string {
    return this.platform.paths.join(this.runPath(task), FOLD_FILE);
  }

  private samplesOf({ fold }: Task): number[] {
    return this.record.samples.flatMap((sample, at) => (isTestedIn(fold, sample.fold) ? at : []));
  }

  private async readFold(task: Task): Promise<Fold> {
    const { classes, variants } = this.record;
    const file = this.foldFile(task);
    const samples = this.samplesOf(task);
    const damaged =
      "does not fit this study. Delete the file, and repeat the study command to score that fold again.";
    const schema = z.object({
      format: formatUpTo(STUDY_FORMAT),
      samples: z.array(z.int(damaged), damaged).refine((found) => found.join() === samples.join(), damaged),
      probabilities: z
        .array(z.array(z.number(damaged), damaged).length(classes.length, damaged), damaged)
        .length(samples.length, damaged),
      decision: storedDecisionSchema.optional(),
    });
    const { probabilities, decision } = validated(schema, await readJson(this.platform.storage, file), file);
    const [variant, rule] = [variants[task.variant].name, ruleOf({ classes, decision })];
    const predictions = samples.map((sample, at) => {
      const { label, ...facts } = this.record.samples[sample];
      return {
        ...facts,
        variant,
        seed: this.seedOf(task),
        sample,
        label: classes.indexOf(label),
        probabilities: probabilities[at],
        rule,
      };
    });
    return { task, predictions, decision };
  }
}

/** What a record follows: data that has moved, choices that need no training, and growth. */
function looseEnds({ source, samples, decision, primary, seeds, modalities, variants }: StudyRecord): string {
  const lengths = variants.map((variant) => [variant.name, variant.folder, lengthsOf(variant)]);
  return JSON.stringify([source, samples, decision, primary, seeds, modalities, lengths]);
}
