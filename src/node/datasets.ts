import type { Dataset } from "../data/dataset.js";
import type { Platform } from "../data/images/image-cache.js";
import { inspect, type Inspection, type InspectOptions, loadImages, refuseIfAny } from "../data/inspect.js";
import { listImages } from "../data/sources/sources.js";
import { prepareAll } from "./images/decode-pool.js";
import { localFiles } from "./storage/local-files.js";
import { SpillingCache } from "./images/picture-cache.js";

const DEFAULT_MEMORY_BUDGET = 512 * 2 ** 20;

export interface DataOptions extends InspectOptions {
  /** Bytes of decoded pictures to hold in memory, 512 MiB by default. The rest stream from disk. */
  memoryBudget?: number;
}

/** Reads manifests and folders as one data set of the usable samples, and lists every problem. */
export function inspectData(paths: string[], options: DataOptions): Promise<Inspection> {
  return onThisComputer(options, (platform) => inspect(platform, paths, options));
}

/** Reads manifests and folders as one data set, or throws an InputError that lists every problem. */
export async function openDataset(paths: string[], options: DataOptions): Promise<Dataset> {
  const { dataset, problems } = await inspectData(paths, options);
  if (problems.length > 0) await dataset.close();
  refuseIfAny(problems);
  return dataset;
}

/** The given files, and the images below the given folders, in order. */
export function findImages(paths: string[]): Promise<string[]> {
  return listImages(localFiles, paths);
}

/** An unlabelled sample for each file, in order, with its evaluation view. */
export function openImages(
  files: string[],
  options: Pick<DataOptions, "framing" | "onProgress" | "memoryBudget">,
): Promise<Dataset> {
  return onThisComputer(options, (platform) =>
    loadImages(platform, files, { ...options, views: ["evaluation"] }),
  );
}

async function onThisComputer<Result>(
  { memoryBudget = DEFAULT_MEMORY_BUDGET }: Pick<DataOptions, "memoryBudget">,
  load: (platform: Platform) => Promise<Result>,
): Promise<Result> {
  const cache = new SpillingCache(memoryBudget);
  try {
    return await load({ files: localFiles, prepareAll, cache });
  } catch (error) {
    cache.close();
    throw error;
  }
}
