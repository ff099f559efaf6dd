import { InputError } from "../../errors.js";
import type { Sample } from "../dataset.js";
import { type Files, hasImageExtension, inFolder, walk } from "./files.js";
import { readFolder } from "./folders.js";
import { commonestSpellings } from "../labels.js";
import { relabel } from "./relabel.js";
import { emptyListing, type Listing } from "./listing.js";
import { type ManifestOptions, readManifest } from "../tables/manifest.js";
import { quoted, someOf } from "../../phrases.js";

/** Lists manifests and folders as one, with a single spelling for each class and each group. */
export async function listSamples(files: Files, paths: string[], options: ManifestOptions): Promise<Listing> {
  const listings: Listing[] = [];
  for (const path of paths) listings.push(await listOne(files, path, options));
  const listing: Listing = {
    entries: listings.flatMap(({ entries }) => entries),
    passedOver: listings.reduce((sum, { passedOver }) => sum + passedOver, 0),
    problems: listings.flatMap(({ problems }) => problems),
    warnings: listings.flatMap(({ warnings }) => warnings),
  };
  if (options.mapLabel) relabel(listing, options.mapLabel);
  const samples = listing.entries.map(({ sample }) => sample);
  if (!options.modalities.includes("paired")) for (const sample of samples) delete sample.paired;
  listing.warnings.push(...unifySpellings(samples, "label"), ...unifySpellings(samples, "group"));
  return listing;
}

async function listOne(files: Files, path: string, options: ManifestOptions): Promise<Listing> {
  try {
    if ((await files.kind(path)) === "folder") return await readFolder(files, path);
    if (!hasImageExtension(path)) return await readManifest(files, path, options);
    throw new InputError(
      `${path} is one image, with no label. Give a manifest, or a folder of class folders.`,
    );
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...emptyListing(), problems: [error.message] };
  }
}

/** Rewrites each name to its commonest spelling, and says which were joined. */
function unifySpellings(samples: Sample[], field: "label" | "group"): string[] {
  const spellings = commonestSpellings(samples.map((sample) => sample[field]));
  for (const sample of samples) sample[field] = spellings.get(sample[field])!;
  const joined = [...spellings]
    .filter(([name, commonest]) => name !== commonest)
    .map(([name, commonest]) => `${quoted(name)} as ${quoted(commonest)}`);
  return joined.length > 0 ? [`Joined the spellings of a ${field}: read ${someOf(joined)}.`] : [];
}

/** The given files, and the images below the given folders, in order. */
export async function listImages(files: Files, paths: string[]): Promise<string[]> {
  const found: string[][] = [];
  for (const path of paths) {
    // A file that is missing stays in the list, to be reported with the others that cannot be read.
    found.push((await files.kind(path)) === "folder" ? await imagesBelow(files, path) : [path]);
  }
  return found.flat();
}

async function imagesBelow(files: Files, folder: string): Promise<string[]> {
  const images = (await walk(files, folder))
    .map((route) => inFolder(folder, ...route))
    .filter(hasImageExtension);
  if (images.length > 0) return images;
  throw new InputError(
    `${folder} holds no PNG, JPEG, BMP, TIFF or WebP files. Give images, or a folder with some.`,
  );
}
