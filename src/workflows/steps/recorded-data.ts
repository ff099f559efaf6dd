// The data that a run or a study was made from, found again and known by its content.
import type { Dataset, ViewPreprocessing, Modality, Sample } from "../../data/dataset.js";
import { splitSamples, type Splits } from "../../data/splits/splits.js";
import { InputError, option } from "../../errors.js";
import { samplesByHash, splitsByHash } from "../../evaluate/lineage.js";
import { dataNeeds } from "../../train/design.js";
import { homeOf, digestOfSplits, type RunRecord } from "../folders/run-record.js";
import type { StudyRecord } from "../folders/study-record.js";
import type { Platform } from "../platform.js";
import { mapPaths, openDataset, type DataSource } from "./data.js";
import type { Job } from "./job.js";

/** Checked samples. No picture is kept, since each model needs views of its own. */
export type Listed = Pick<Dataset, "samples" | "classes" | "warnings" | "fingerprint">;

/** A folder's record of its data. `recognise` gives nothing for any other data. */
export interface Recorded<Own> {
  folder: string;
  source?: DataSource;
  /** Where the folder was when it recorded `source`. */
  home?: string;
  modalities: Modality[];
  recognise(data: Listed): Promise<Own | undefined>;
}

const ANY_PREPROCESSING: ViewPreprocessing = {
  imageSize: 1,
  cropFraction: 1,
  cropMode: "center",
  interpolation: "bilinear",
};

export function runData(folder: string, record: RunRecord): Recorded<Splits> {
  const { source, home, recipe, lineage } = record;
  const recognise = async ({ samples, fingerprint }: Listed): Promise<Splits | undefined> => {
    if (lineage) return splitsByHash(samples, lineage[0]);
    // A run from before splits were stored has only the digests, which hold for one order of the samples.
    if (fingerprint !== record.data) return undefined;
    const splits = splitSamples(samples, recipe);
    if (!record.splits || record.splits === (await digestOfSplits({ dataset: { samples }, splits })))
      return splits;
    throw new InputError(
      `The groups that ${folder} held out cannot be drawn again, as when it was one run of a study. Give other labelled data to score it on.`,
    );
  };
  return { folder, source, home, modalities: dataNeeds(recipe).modalities, recognise };
}

/** Its samples come in the record's order. */
export function studyData(folder: string, record: StudyRecord): Recorded<Sample[]> {
  const hashes = record.samples.flatMap(({ hash }) => hash ?? []);
  const recognise = async ({ samples, fingerprint }: Listed): Promise<Sample[] | undefined> =>
    fingerprint === record.data ? samples : samplesByHash(samples, hashes);
  return { folder, ...record, recognise };
}

export async function listData(job: Job, source: DataSource, modalities: Modality[]): Promise<Listed> {
  const dataset = await openDataset(job, source, { views: [], preprocessing: ANY_PREPROCESSING, modalities });
  await dataset.close();
  return dataset;
}

/** Looks where the data was, and then where it would be had it moved along with the folder. */
export async function findOwnData<Own>(
  job: Job,
  recorded: Recorded<Own>,
): Promise<{ data: Listed; own: Own }> {
  const { folder, source, modalities } = recorded;
  const advice = `Say where its data is now: lumengrad report ${folder} DATA`;
  let failure: InputError | undefined;
  const candidates = source ? [source, ...movedSources(job.platform, source, recorded)] : [];
  // A record with no home is from version 0.1, which passed over videos and DICOM files.
  if (source && recorded.home === undefined) candidates.push({ ...source, stillsOnly: true });
  for (const candidate of candidates) {
    const data = await unlessRefused(listData(job, candidate, modalities), (cause) => {
      const message = `${folder} was made from data that cannot be read. ${advice}\n${cause.message}`;
      failure ??= new InputError(message, { cause, option: "data" });
    });
    const own = data && (await recorded.recognise(data));
    if (own) return { data, own };
    if (data) failure = dataChanged(folder);
  }
  throw (
    failure ?? new InputError(`${folder} does not record where its data was. ${advice}`, { option: "data" })
  );
}

/** Gives nothing in place of an InputError. */
export async function unlessRefused<T>(
  work: Promise<T>,
  onRefusal?: (error: InputError) => void,
): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    onRefusal?.(error);
    return undefined;
  }
}

function movedSources(
  { paths }: Platform,
  source: DataSource,
  { folder, home }: Recorded<unknown>,
): DataSource[] {
  const homeNow = homeOf({ paths }, folder);
  if (home === undefined || home === homeNow) return [];
  return [mapPaths(source, (path) => paths.resolve(paths.join(homeNow, paths.relative(home, path))))];
}

function dataChanged(folder: string): InputError {
  return new InputError(
    `The data is not what ${folder} was made from: it has other images, labels, groups or boxes. ` +
      `Give the data as it was, with the options that it was read with, such as ${option("column")}: lumengrad report ${folder} DATA`,
    { option: "data" },
  );
}
