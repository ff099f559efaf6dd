// What a report reads from the folders of runs.
import { InputError, option } from "../../errors.js";
import type { StoredModel } from "../../models/stored.js";
import type { Run, Variant } from "../../report/findings.js";
import { bestEpoch } from "../../train/run.js";
import type { Platform } from "../platform.js";
import type { Job } from "../steps/job.js";
import { RECIPE_FILE, RunFolder } from "./run-folder.js";
import type { RunRecord } from "./run-record.js";
import { isStudy } from "./study-folder.js";

export function dataChanged(folder: string): InputError {
  return new InputError(
    `The data is not what ${folder} was made from: it has other images, labels, groups or boxes, or another order. ` +
      `Give the data as it was, with any ${option("column")}: lumengrad report ${folder} DATA`,
    { option: "data" },
  );
}

/** Refuses a folder that is not a run's, or is one fold of a study. */
export async function readRunRecord(platform: Platform, folder: string): Promise<RunRecord> {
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

/** A variant's runs, and the model of the first. */
export async function readVariant(
  job: Job,
  paths: string[],
  name?: string,
): Promise<{ variant: Variant; model: StoredModel }> {
  const runs = await Promise.all(paths.map((path) => readRun(job.platform, path)));
  const model = await job.readModel(paths[0]);
  const { architecture, preprocessing } = model;
  return {
    variant: { name: name ?? "Model", recipe: runs[0].recipe, architecture, preprocessing, runs },
    model,
  };
}

async function readRun(platform: Platform, path: string): Promise<Run & RunRecord> {
  const folder = await RunFolder.open(platform, path);
  const [{ record }, log] = [folder, await folder.readLog()];
  if (!record || log.length === 0)
    throw new InputError(`${path} has not finished an epoch. Repeat the command that began it.`);
  return { ...record, log, keptEpoch: bestEpoch(log, record.recipe).epoch };
}
