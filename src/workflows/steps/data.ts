// The options that say how data is read, and the steps that read it.
import { z } from "zod";
import type { Dataset } from "../../data/dataset.js";
import { inspect, type Inspection, type InspectOptions, refuseIfAny } from "../../data/inspect.js";
import { readingSchema } from "../../data/reading.js";
import { counted } from "../../phrases.js";
import { mapPaths, type DataSource } from "../../records/source.js";
import type { Platform } from "../platform.js";
import { type Job, pathsOption } from "./job.js";

const { columns, ...otherReading } = readingSchema.shape;

/** How sheets and folders are read. */
export const readingOptions = {
  /** A sheet's own header for a role, such as `{ group: "Patient ID" }`. */
  column: columns,
  ...otherReading,
};

export const dataOptions = {
  /** Manifests or folders. */
  data: pathsOption,
  ...readingOptions,
};

export function sourceOf({
  data,
  column,
  learnt,
  ...others
}: z.output<z.ZodObject<typeof dataOptions>> & Pick<DataSource, "learnt">): DataSource {
  return { paths: data, ...readingSchema.parse({ ...others, columns: column }), ...(learnt && { learnt }) };
}

/** A recorded way of reading, for these paths, with the options that were given in place of its own. */
export function overRecorded(given: DataSource, recorded: DataSource): DataSource {
  const said = Object.entries(given).filter(([, value]) => value !== undefined);
  return { ...recorded, ...Object.fromEntries(said) };
}

/** Work that has begun needs no option repeated for the same DATA. Another sheet may need other options. */
export function sourceToResume(
  platform: Platform,
  given: DataSource,
  begun?: { source: DataSource },
): DataSource {
  if (!begun) return given;
  const [now, before] = [given, begun.source].map((source) => resolveSource(platform, source).paths.join());
  const { verbatim, damagedSlides, tileSize, microns } = begun.source;
  const kept = {
    paths: [],
    verbatim,
    ...(damagedSlides && { damagedSlides }),
    ...(tileSize && { tileSize, microns }),
  };
  return overRecorded(given, now === before ? begun.source : kept);
}

/** A case is known by its tiles, so every later reading must cut the slides as this one did, whatever its model's size. */
export function withTiling(source: DataSource, { samples, tiling, features }: Dataset): DataSource {
  return !features && samples.some(({ items }) => items?.[0].isTile) ? { ...source, ...tiling } : source;
}

export function withDamagedSlides(source: DataSource, digests: string[]): DataSource {
  return { ...source, damagedSlides: [...(source.damagedSlides ?? []), ...digests] };
}

/** The same source, from any working folder. */
export function resolveSource({ paths }: Platform, source: DataSource): DataSource {
  return mapPaths(source, (path) => paths.resolve(path));
}

/** Which images of each sample are wanted, and which views of them. */
export type DataNeeds = Pick<
  InspectOptions,
  | "preprocessing"
  | "views"
  | "modalities"
  | "unlabelled"
  | "heldOutOnly"
  | "cases"
  | "folderDepth"
  | "decodesItems"
  | "keepsSlidesWhole"
  | "skipsDamagedSlides"
>;

/** Reads manifests and folders as one data set of the usable samples, and lists every problem. */
export async function inspectData(
  job: Job,
  { paths, ...reading }: DataSource,
  needs: DataNeeds,
): Promise<Inspection> {
  const loader = newLoader(job.platform);
  try {
    return await inspect(loader, paths, { ...reading, ...needs, onProgress: job.progress("Reading images") });
  } catch (error) {
    loader.cache.close();
    throw error;
  }
}

/** Reads manifests and folders as one data set, or throws an InputError that lists every problem but damaged slides. */
export async function openDataset(job: Job, source: DataSource, needs: DataNeeds): Promise<Dataset> {
  const { dataset, problems, ...tally } = await inspectData(job, source, {
    ...needs,
    skipsDamagedSlides: true,
  });
  announceData(job, tally);
  if (problems.length > 0) await dataset.close();
  refuseIfAny(problems);
  return dataset;
}

/** A study and a report read their data several times. */
const announced = new WeakMap<Job, Set<string>>();

/** Says, once in a job, how the data was read, and how much of it is left out. */
export function announceData(
  job: Job,
  { readings, found, skipped }: Pick<Inspection, "readings" | "found" | "skipped">,
): void {
  const said = announced.get(job) ?? new Set();
  const tally =
    skipped > 0 ? [`Found ${counted(found, "sample")}: ${found - skipped} usable, ${skipped} skipped.`] : [];
  for (const line of [...readings, ...tally]) if (!said.has(line)) job.status(line);
  announced.set(job, new Set([...said, ...readings, ...tally]));
}

type Loader = Parameters<typeof inspect>[0];

export function newLoader(platform: Platform): Loader {
  return { files: platform.files, prepareAll: platform.prepareAll, cache: platform.newPictureCache() };
}
