// Whether data is of cases, and the cases that a pooled model is asked about.
import { namesCases } from "../../data/bags/folders.js";
import { refuseIfAny } from "../../data/inspect.js";
import type { Entry } from "../../data/sources/listing.js";
import { listSamples } from "../../data/sources/sources.js";
import { InputError } from "../../errors.js";
import { preprocessingOf } from "../../evaluate/classifier.js";
import type { StoredModel } from "../../models/stored.js";
import type { DataSource } from "../../records/source.js";
import { announceData, inspectData } from "./data.js";
import type { Job } from "./job.js";

/** A study asks for each of its variants. */
const answers = new WeakMap<Job, Promise<boolean>>();

/** Whether the rows name folders or slides, so that training pools them unasked. It opens no image. */
export function isOfCases(job: Job, { paths, masks, maskLabel, ...reading }: DataSource): Promise<boolean> {
  const find = async (): Promise<boolean> => {
    try {
      const { entries } = await listSamples(job.platform, paths, { ...reading, modalities: ["image"] });
      return namesCases(entries);
    } catch (error) {
      // Reading the data will say what is wrong with it.
      if (error instanceof InputError) return false;
      throw error;
    }
  };
  if (!answers.has(job)) answers.set(job, find());
  return answers.get(job)!;
}

/** The cases to predict or explain, in order. One that cannot be read is among them, with its problems. */
export async function listCases(job: Job, model: StoredModel, source: DataSource): Promise<Entry[]> {
  const { dataset, entries, problems, ...tally } = await inspectData(job, source, {
    preprocessing: preprocessingOf(model),
    views: [],
    modalities: ["image"],
    unlabelled: true,
    cases: model.pooling?.folders ? "folders" : "groups",
  });
  await dataset.close();
  announceData(job, tally);
  const ownProblems = new Set(entries.flatMap((entry) => entry.problems));
  refuseIfAny(problems.filter((problem) => !ownProblems.has(problem)));
  job.note(...dataset.warnings);
  return entries;
}
