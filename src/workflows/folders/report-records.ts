// What is read from the folders of runs and studies once they are made.
import { distinct } from "../../collections.js";
import { InputError, option } from "../../errors.js";
import { CONFIG_FILE, WEIGHTS_FILES } from "../../models/io/model.js";
import type { StoredModel } from "../../models/stored.js";
import { RECIPE_FILE, type StoredRun } from "../../records/run-record.js";
import type { Run, Variant } from "../../report/findings.js";
import { bestEpoch } from "../../train/run.js";
import type { Platform } from "../platform.js";
import type { Job } from "../steps/job.js";
import { Place } from "./place.js";
import { readStoredRun, RunFolder } from "./run-folder.js";
import { isStudy, readStudyRecord, StudyFolder } from "./study-folder.js";

/** A file of a model's folder stands for the folder. */
export function modelPathOf(paths: Platform["paths"], reference: string): string {
  const isModelFile = [CONFIG_FILE, ...WEIGHTS_FILES].includes(paths.parse(reference).base);
  return isModelFile ? paths.dirname(reference) : reference;
}

/** The run that a model belongs to, whether the reference is the run's folder, its model's or a file in that. */
export async function findRun(
  platform: Platform,
  reference: string,
): Promise<{ path: string; record: StoredRun } | undefined> {
  const { paths } = platform;
  const folder = modelPathOf(paths, reference);
  const { dir, base } = paths.parse(paths.resolve(folder));
  for (const path of base === "model" ? [folder, dir] : [folder]) {
    const record = await readStoredRun(new Place(platform, path));
    if (record) return { path, record };
  }
  return undefined;
}

/** The models that a reference stands for: a study's folds, those of one of its variants, or else itself. */
export async function modelsIn(platform: Platform, reference: string): Promise<string[]> {
  const { resolve, dirname } = platform.paths;
  const whole = await isStudy(platform, reference);
  const path = whole ? reference : dirname(resolve(reference));
  if (!(await isStudy(platform, path))) return [reference];
  const study = new StudyFolder(platform, path, (await readStudyRecord(platform, path))!);
  const runs = study.fullTasks.map((task) => study.runPath(task));
  const variants = distinct(runs.map((run) => dirname(run)));
  if (whole && variants.length > 1) {
    throw new InputError(
      `${reference} compares several variants. Give one of them: ${variants.join(", ")}.`,
      {
        option: "model",
      },
    );
  }
  const own = whole ? runs : runs.filter((run) => resolve(dirname(run)) === resolve(reference));
  if (own.length === 0) return [reference];
  await study.checkFinished();
  return own;
}

/** Refuses a folder that is not a run's, or is one fold of a study. */
export async function readRunRecord(platform: Platform, folder: string): Promise<StoredRun> {
  const { storage, paths } = platform;
  if (!(await storage.exists(paths.join(folder, RECIPE_FILE)))) {
    const cause = (await storage.exists(folder)) ? "holds neither a study nor a run" : "does not exist";
    throw new InputError(
      `${folder} ${cause}. Give the folder that was the ${option("out")} of study or train.`,
      { option: "folder" },
    );
  }
  const study = paths.dirname(paths.dirname(paths.resolve(folder)));
  if (await isStudy(platform, study))
    throw new InputError(`${folder} is one run of a study. Give the study's folder, ${study}.`);
  return (await RunFolder.open(platform, folder)).record!;
}

/** `models` has one for each run. */
export function variantOf(name: string, runs: (Run & StoredRun)[], models: StoredModel[]): Variant {
  const [{ architecture, preprocessing, reading }] = models;
  const decided = runs.map((run, at) => {
    const { decision, pooling, covariates } = models[at];
    return { ...run, decision, pooling, covariates };
  });
  return { name, recipe: runs[0].recipe, architecture, preprocessing, reading, runs: decided };
}

export async function readRun(platform: Platform, path: string): Promise<Run & StoredRun> {
  const folder = await RunFolder.open(platform, path);
  const [{ record }, log] = [folder, await folder.readLog()];
  if (!record || log.length === 0)
    throw new InputError(`${path} has not finished an epoch. Repeat the command that began it.`);
  return { ...record, log, keptEpoch: bestEpoch(log, record.recipe).epoch };
}

export async function readClassifiers(job: Job, references: string[]): Promise<StoredModel[]> {
  const models: StoredModel[] = [];
  for (const reference of references) models.push(await job.readClassifier(reference));
  return models;
}
