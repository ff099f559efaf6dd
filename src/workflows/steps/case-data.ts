// Whether data is of cases, and the cases that a pooled model is asked about.
import { namesCases } from "../../data/bags/folders.js";
import { describeCases } from "../../data/bags/gather.js";
import { refuseIfAny } from "../../data/inspect.js";
import { readFeatureRows } from "../../data/slides/feature-files.js";
import type { Entry } from "../../data/sources/listing.js";
import { listSamples } from "../../data/sources/sources.js";
import { InputError } from "../../errors.js";
import { preprocessingOf } from "../../evaluate/classifier.js";
import type { StoredModel } from "../../models/stored.js";
import type { DataSource } from "../../records/source.js";
import { announceData, inspectData, type DataNeeds } from "./data.js";
import type { Job } from "./job.js";

/** What a recipe has to know of the data. */
export interface CaseFacts {
  /** Whether the rows name folders or slides, so that training pools them unasked. */
  areCases: boolean;
  /** If they name files of features, how many a tile has. */
  featureWidth?: number;
}

/** A study asks for each of its variants. */
const answers = new WeakMap<Job, Promise<CaseFacts>>();

/** It opens no image. */
export function caseFactsOf(
  job: Job,
  { paths, masks, maskLabel, ...reading }: DataSource,
): Promise<CaseFacts> {
  // Reading the data will say what is wrong with it.
  const unlessBadInput = (error: unknown): undefined => {
    if (!(error instanceof InputError)) throw error;
  };
  const find = async (): Promise<CaseFacts> => {
    const listing = await listSamples(job.platform, paths, { ...reading, modalities: ["image"] }).catch(
      unlessBadInput,
    );
    const entries = listing?.entries ?? [];
    const areCases = namesCases(entries);
    for (const { sample } of entries.filter(({ whole }) => whole === "features")) {
      const found = await readFeatureRows(job.platform, sample.image.path, { first: 0, count: 0 }).catch(
        unlessBadInput,
      );
      if (found) return { areCases, featureWidth: found.width };
    }
    return { areCases };
  };
  if (!answers.has(job)) answers.set(job, find());
  return answers.get(job)!;
}

/** The cases to predict or explain, in order. One that cannot be read is among them, with its problems. */
export async function listCases(
  job: Job,
  model: StoredModel,
  source: DataSource,
  needs: Pick<DataNeeds, "skipsDamagedSlides"> = {},
): Promise<Entry[]> {
  const { folderDepth } = model.pooling!;
  const { dataset, entries, problems, ...tally } = await inspectData(job, source, {
    preprocessing: preprocessingOf(model),
    views: [],
    modalities: ["image"],
    unlabelled: true,
    cases: source.groupFrom || source.layout || source.independent ? "groups" : "folders",
    folderDepth,
    ...needs,
  });
  await dataset.close();
  announceData(job, tally);
  const ownProblems = new Set(entries.flatMap((entry) => entry.problems));
  refuseIfAny(problems.filter((problem) => !ownProblems.has(problem)));
  if (dataset.samples.length > 0) job.status(`Answering for ${describeCases(dataset.samples)}.`);
  job.note(...dataset.warnings);
  return entries;
}
