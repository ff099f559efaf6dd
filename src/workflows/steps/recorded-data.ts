// The data that a run or a study was made from, found again and known by its content.
import type { Dataset, ViewPreprocessing, Modality, Sample } from "../../data/dataset.js";
import { InputError, option } from "../../errors.js";
import type { StoredRun } from "../../records/run-record.js";
import { mapPaths, type DataSource } from "../../records/source.js";
import type { StoredStudy } from "../../records/study-record.js";
import { dataNeeds } from "../../train/design.js";
import { Place } from "../folders/place.js";
import { openDataset, type DataNeeds } from "./data.js";
import type { Job } from "./job.js";

/** Checked samples. No picture is kept, since each model needs views of its own. */
export type Listed = Omit<Dataset, "picture" | "largestPicture" | "close">;

/** A run's or a study's record, and the folder that it is in. */
export interface Recorded extends Pick<StoredStudy, "source" | "home" | "modalities" | "find"> {
  folder: string;
  cases?: DataNeeds["cases"];
}

export interface OwnData {
  data: Listed;
  /** In the record's order, each with its split or its fold. */
  own: Sample[];
}

export const ANY_PREPROCESSING: ViewPreprocessing = {
  imageSize: 1,
  cropFraction: 1,
  cropMode: "center",
  interpolation: "bilinear",
};

export function runData(folder: string, run: StoredRun): Recorded {
  return { ...run, folder, ...dataNeeds(run.recipe) };
}

export async function listData(
  job: Job,
  source: DataSource,
  modalities: Modality[],
  cases?: Recorded["cases"],
): Promise<Listed> {
  const dataset = await openDataset(job, source, {
    views: [],
    preprocessing: ANY_PREPROCESSING,
    modalities,
    cases,
  });
  await dataset.close();
  return dataset;
}

/** Looks where the data was, and then where it would be had it moved along with the folder. */
export async function findOwnData(job: Job, recorded: Recorded): Promise<OwnData> {
  const { folder, source, home, modalities, cases } = recorded;
  const [{ paths }, homeNow] = [job.platform, new Place(job.platform, folder).home];
  const moved = mapPaths(source, (path) => paths.resolve(paths.join(homeNow, paths.relative(home, path))));
  const advice = `Say where its data is now: lumengrad report ${folder} DATA`;
  let failure: InputError | undefined;
  for (const candidate of source.paths.length === 0 ? [] : home === homeNow ? [source] : [source, moved]) {
    const data = await unlessRefused(listData(job, candidate, modalities, cases), (cause) => {
      const message = `${folder} was made from data that cannot be read. ${advice}\n${cause.message}`;
      failure ??= new InputError(message, { cause, option: "data" });
    });
    const own = data && (await recorded.find(data.samples));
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

function dataChanged(folder: string): InputError {
  return new InputError(
    `The data is not what ${folder} was made from: it has other images, labels, groups or boxes. ` +
      `Give the data as it was, with the options that it was read with, such as ${option("column")}: lumengrad report ${folder} DATA`,
    { option: "data" },
  );
}
