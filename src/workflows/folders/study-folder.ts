// A study's folder: study.json, a run in VARIANT/fold-N for each task, predictions.csv and metrics.json.
import { z } from "zod";
import { HELD_OUT } from "../../data/splits/folds.js";
import { InputError, option } from "../../errors.js";
import { ruleOf } from "../../evaluate/decision.js";
import { meanDecision, type DecisionOptions } from "../../evaluate/operating-point.js";
import { formatUpTo, validated } from "../../models/io/json.js";
import { storedDecisionSchema } from "../../models/io/timm-config.js";
import type { Decision } from "../../models/stored.js";
import { meanOverModels, studyResults, type OutOfFold, type PrimaryMetric } from "../../study/results.js";
import { isTestedIn, taskOf, type Task } from "../../study/tasks.js";
import type { Platform } from "../platform.js";
import { readJson, writeJson } from "./json-files.js";
import { IGNORED_FILE } from "./run-folder.js";
import { metricsFile, predictionsFile, type FinishedStudy, type Outcome } from "./study-outcome.js";
import { decodeStudy, STUDY_FORMAT, studyDifferences, type StudyRecord } from "./study-record.js";

const STUDY_FILE = "study.json";
/** A run is finished once it has this. */
const FOLD_FILE = "predictions.json";

export async function isStudy({ storage, paths }: Platform, path: string): Promise<boolean> {
  return storage.exists(paths.join(path, STUDY_FILE));
}

/** Reads a study whose runs have all finished, and computes its results. */
export async function readStudy(
  platform: Platform,
  path: string,
  primary?: PrimaryMetric,
): Promise<FinishedStudy> {
  const record = await readStudyRecord(platform, path);
  if (!record) throw new InputError(`${path} holds no study.`);
  return new StudyFolder(platform, path, { ...record, primary: primary ?? record.primary }).read();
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

  constructor(
    private readonly platform: Platform,
    readonly path: string,
    readonly record: StudyRecord,
  ) {
    this.tasks = Array.from({ length: record.variants.length * record.folds }, (_, at) =>
      taskOf(at + 1, record.folds),
    );
  }

  /** Records a new study, or checks that the one here is the same. */
  static async claim(platform: Platform, path: string, record: StudyRecord): Promise<StudyFolder> {
    const { storage, paths } = platform;
    const isRecorded = async (): Promise<boolean> => {
      const there = await readStudyRecord(platform, path);
      const differences = there ? studyDifferences(there, record) : [];
      if (differences.length > 0) {
        throw new InputError(
          `${path} holds a different study:\n${differences.map((line) => `  ${line}\n`).join("")}` +
            `Repeat that study's command to go on with it, or choose another ${option("out")}.`,
        );
      }
      // The record follows data that has moved, and choices that need no training.
      const looseEnds = ({ source, samples, decision, primary }: StudyRecord): string =>
        JSON.stringify([source, samples, decision, primary]);
      return there !== undefined && looseEnds(there) === looseEnds(record);
    };
    if (!(await isRecorded())) {
      await storage.withLock(path, async () => {
        if (!(await isRecorded())) await writeJson(storage, paths.join(path, STUDY_FILE), record);
      });
    }
    return new StudyFolder(platform, path, record);
  }

  /** Windows allows no colon in a name, as in `hybrid:resnet18+resnet50`. */
  runPath({ variant, fold }: Task): string {
    return this.platform.paths.join(
      this.path,
      this.record.variants[variant].name.replace(/[^\w+-]/g, "-"),
      `fold-${fold}`,
    );
  }

  /** A fold that was scored with another operating point has still to be scored again. */
  async isFinished(task: Task): Promise<boolean> {
    const [{ storage }, file] = [this.platform, this.foldFile(task)];
    if (!(await storage.exists(file))) return false;
    if (!this.record.decision) return true;
    const scored = (await readJson(storage, file)) as { options?: DecisionOptions } | null;
    return JSON.stringify(scored?.options) === JSON.stringify(this.record.decision);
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
    const variants = record.variants.map((_, variant) =>
      folds.filter((_, at) => tasks[at].variant === variant),
    );
    const predictions = variants.flatMap((own) =>
      own.flatMap((fold) => fold.predictions).sort((a, b) => a.sample - b.sample),
    );
    const decisions = new Map(
      variants.map((own, at) => [
        record.variants[at].name,
        meanDecision(own.map(({ decision }) => decision)),
      ]),
    );
    const outcomeOf = (predictions: OutOfFold[]): Outcome => ({
      predictions,
      results: studyResults(predictions, classes, { primary, decisions }),
    });
    const heldOut = meanOverModels(predictions.filter(({ fold }) => fold === HELD_OUT)).map((each) => ({
      ...each,
      rule: ruleOf({ classes, decision: decisions.get(each.variant) }),
    }));
    return {
      ...outcomeOf(predictions.filter(({ fold }) => fold !== HELD_OUT)),
      test: heldOut.length > 0 ? outcomeOf(heldOut) : undefined,
      record,
      runs: tasks.map((task) => ({
        variant: record.variants[task.variant].name,
        fold: task.fold,
        path: this.runPath(task),
      })),
    };
  }

  async saveResults(study: FinishedStudy): Promise<void> {
    const { storage, paths } = this.platform;
    await storage.write(
      paths.join(this.path, "predictions.csv"),
      predictionsFile(study.predictions, this.record.classes),
    );
    if (study.test)
      await storage.write(
        paths.join(this.path, "test-predictions.csv"),
        predictionsFile(study.test.predictions, this.record.classes),
      );
    await writeJson(storage, paths.join(this.path, "metrics.json"), metricsFile(study));
  }

  private foldFile(task: Task): string {
    return this.platform.paths.join(this.runPath(task), FOLD_FILE);
  }

  private samplesOf({ fold }: Task): number[] {
    return this.record.samples.flatMap((sample, at) => (isTestedIn(fold, sample.fold) ? at : []));
  }

  private async readFold(task: Task): Promise<{ predictions: OutOfFold[]; decision?: Decision }> {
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
        sample,
        label: classes.indexOf(label),
        probabilities: probabilities[at],
        rule,
      };
    });
    return { predictions, decision };
  }
}
