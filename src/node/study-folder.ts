// A study's folder: study.json, a run in VARIANT/fold-N for each task, predictions.csv and metrics.json.
import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { KEPT_BACK } from "../data/splits/folds.js";
import { InputError } from "../errors.js";
import { decodeJson, formatUpTo, validated } from "../models/io/json.js";
import { meanOverModels, studyResults, type OutOfFold } from "../study/results.js";
import { isTestedIn, taskOf, type Task } from "../study/tasks.js";
import { replaceFile, replaceJson } from "./storage/files.js";
import { withLock } from "./storage/lock.js";
import { IGNORED_FILE } from "./run-folder.js";
import { metricsFile, predictionsFile, type FinishedStudy, type Outcome } from "./study-outcome.js";
import { decodeStudy, STUDY_FORMAT, studyDifferences, type StudyRecord } from "./study-record.js";

const STUDY_FILE = "study.json";
/** A run is finished once it has this. */
const FOLD_FILE = "predictions.json";

export function isStudy(path: string): boolean {
  return existsSync(join(path, STUDY_FILE));
}

/** Reads a study whose runs have all finished, and computes its results. */
export async function readStudy(path: string): Promise<FinishedStudy> {
  const record = await readStudyRecord(path);
  if (!record) throw new InputError(`${path} holds no study.`);
  return new StudyFolder(path, record).read();
}

/** Gives nothing for a new or empty folder, and refuses one that holds anything but a study. */
export async function readStudyRecord(path: string): Promise<StudyRecord | undefined> {
  const names = await readdir(path).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === "ENOENT") return [];
    throw new InputError(`${path} cannot be opened as a folder (${cause.code}). Choose another.`, { cause });
  });
  if (names.every((name) => IGNORED_FILE.test(name))) return undefined;
  if (!isStudy(path))
    throw new InputError(`${path} holds files that are not a study's. Choose a new or empty folder.`);
  const file = join(path, STUDY_FILE);
  return decodeStudy(decodeJson(await readFile(file), file), file);
}

/** Several processes may share one, since each run has a lock of its own. */
export class StudyFolder {
  readonly tasks: Task[];

  constructor(
    readonly path: string,
    readonly record: StudyRecord,
  ) {
    this.tasks = Array.from({ length: record.variants.length * record.folds }, (_, at) =>
      taskOf(at + 1, record.folds),
    );
  }

  /** Records a new study, or checks that the one here is the same. */
  static async claim(path: string, record: StudyRecord): Promise<StudyFolder> {
    const isRecorded = async (): Promise<boolean> => {
      const there = await readStudyRecord(path);
      const differences = there ? studyDifferences(there, record) : [];
      if (differences.length > 0) {
        throw new InputError(
          `${path} holds a different study:\n${differences.map((line) => `  ${line}\n`).join("")}` +
            "Repeat that study's command to go on with it, or choose another --out.",
        );
      }
      // If the data has moved, the record follows it.
      const placesOf = ({ source, samples }: StudyRecord): string => JSON.stringify([source, samples]);
      return there !== undefined && placesOf(there) === placesOf(record);
    };
    if (!(await isRecorded())) {
      await withLock(path, async () => {
        if (!(await isRecorded())) await replaceJson(join(path, STUDY_FILE), record);
      });
    }
    return new StudyFolder(path, record);
  }

  /** Windows allows no colon in a name, as in `hybrid:resnet18+resnet50`. */
  runPath({ variant, fold }: Task): string {
    return join(this.path, this.record.variants[variant].name.replace(/[^\w+-]/g, "-"), `fold-${fold}`);
  }

  isFinished(task: Task): boolean {
    return existsSync(join(this.runPath(task), FOLD_FILE));
  }

  outstanding(): Task[] {
    return this.tasks.filter((task) => !this.isFinished(task));
  }

  /** A row for each sample of the fold or kept back, in the order of the record's samples and classes. */
  saveFold(task: Task, probabilities: number[][]): Promise<void> {
    const samples = this.samplesOf(task);
    const text = JSON.stringify({ format: STUDY_FORMAT, samples, probabilities });
    return replaceFile(join(this.runPath(task), FOLD_FILE), `${text}\n`);
  }

  async read(): Promise<FinishedStudy> {
    const { record, tasks } = this;
    const left = this.outstanding().length;
    if (left > 0) {
      throw new InputError(
        `${this.path} has finished ${tasks.length - left} of its ${tasks.length} runs. Repeat its study command to finish it.`,
      );
    }
    const folds = await Promise.all(tasks.map((task) => this.readFold(task)));
    const predictions = record.variants.flatMap((_, variant) =>
      folds
        .filter((_, at) => tasks[at].variant === variant)
        .flat()
        .sort((a, b) => a.sample - b.sample),
    );
    const outcomeOf = (predictions: OutOfFold[]): Outcome => ({
      predictions,
      results: studyResults(predictions, record.classes),
    });
    const keptBack = meanOverModels(predictions.filter(({ fold }) => fold === KEPT_BACK));
    return {
      ...outcomeOf(predictions.filter(({ fold }) => fold !== KEPT_BACK)),
      test: keptBack.length > 0 ? outcomeOf(keptBack) : undefined,
      record,
      runs: tasks.map((task) => ({
        variant: record.variants[task.variant].name,
        fold: task.fold,
        path: this.runPath(task),
      })),
    };
  }

  async saveResults(study: FinishedStudy): Promise<void> {
    await replaceFile(join(this.path, "predictions.csv"), predictionsFile(study));
    if (study.test) await replaceFile(join(this.path, "test-predictions.csv"), predictionsFile(study.test));
    await replaceJson(join(this.path, "metrics.json"), metricsFile(study));
  }

  private samplesOf({ fold }: Task): number[] {
    return this.record.samples.flatMap((sample, at) => (isTestedIn(fold, sample.fold) ? at : []));
  }

  private async readFold(task: Task): Promise<OutOfFold[]> {
    const { classes, variants } = this.record;
    const file = join(this.runPath(task), FOLD_FILE);
    const samples = this.samplesOf(task);
    const damaged =
      "does not fit this study. Delete the file, and repeat the study command to score that fold again.";
    const schema = z.object({
      format: formatUpTo(STUDY_FORMAT),
      samples: z.array(z.int(damaged), damaged).refine((found) => found.join() === samples.join(), damaged),
      probabilities: z
        .array(z.array(z.number(damaged), damaged).length(classes.length, damaged), damaged)
        .length(samples.length, damaged),
    });
    const { probabilities } = validated(schema, decodeJson(await readFile(file), file), file);
    return samples.map((sample, at) => {
      const { label, ...facts } = this.record.samples[sample];
      const variant = variants[task.variant].name;
      return { ...facts, variant, sample, label: classes.indexOf(label), probabilities: probabilities[at] };
    });
  }
}
