// What a report reads from the folders of runs.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { InputError } from "../errors.js";
import type { StoredModel } from "../models/stored.js";
import type { Run, Variant } from "../report/findings.js";
import type { EpochLog } from "../train/checkpoint.js";
import { bestEpoch } from "../train/run.js";
import { readModel } from "./storage/model-folder.js";
import { RunFolder } from "./run-folder.js";
import type { RunRecord } from "./run-record.js";
import { isStudy } from "./study-folder.js";

export function dataChanged(folder: string): InputError {
  return new InputError(
    `The data is not what ${folder} was made from: it has other images, labels, groups or boxes, or another order. ` +
      `Give the data as it was, with any --column flags: lumengrad report ${folder} DATA`,
  );
}

/** Refuses a folder that is not a run's, or is one fold of a study. */
export async function readRunRecord(folder: string): Promise<RunRecord> {
  if (!existsSync(join(folder, "recipe.json"))) {
    const cause = existsSync(folder) ? "holds neither a study nor a run" : "does not exist";
    throw new InputError(`${folder} ${cause}. Give the folder that was the --out of study or train.`);
  }
  const study = dirname(dirname(resolve(folder)));
  if (isStudy(study))
    throw new InputError(`${folder} is one run of a study. Give the study's folder, ${study}.`);
  return (await RunFolder.open(folder)).record!;
}

/** A variant's runs, and the model of the first. */
export async function readVariant(
  paths: string[],
  name?: string,
): Promise<{ variant: Variant; model: StoredModel }> {
  const runs = await Promise.all(paths.map(readRun));
  const model = await readModel(paths[0]);
  const { architecture, preprocessing } = model;
  return {
    variant: { name: name ?? "Model", recipe: runs[0].recipe, architecture, preprocessing, runs },
    model,
  };
}

async function readRun(path: string): Promise<Run & RunRecord> {
  const { record } = await RunFolder.open(path);
  const file = join(path, "log.jsonl");
  const text = existsSync(file) ? (await readFile(file, "utf8")).trim() : "";
  if (!record || text === "")
    throw new InputError(`${path} has not finished an epoch. Repeat the command that began it.`);
  try {
    const log = text.split("\n").map((line) => JSON.parse(line) as EpochLog);
    return { ...record, log, keptEpoch: bestEpoch(log, record.recipe).epoch };
  } catch (cause) {
    throw new InputError(`${file} is damaged. Put back the one that the run wrote.`, { cause });
  }
}
