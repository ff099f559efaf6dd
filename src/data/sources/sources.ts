import { InputError } from "../../errors.js";
import { countsOf, groupBy } from "../../collections.js";
import type { Sample } from "../dataset.js";
import { type Files, hasImageExtension, inFolder, walk } from "./files.js";
import { readFolder } from "./folders.js";
import { byCodePoint, fold } from "../labels.js";
import { emptyListing, type Listing } from "./listing.js";
import { type ManifestOptions, readManifest } from "../tables/manifest.js";
import { quoted, someOf } from "../../phrases.js";

/** Lists manifests and folders as one, with a single spelling for each class and each group. */
export async function listSamples(files: Files, paths: string[], options: ManifestOptions): Promise<Listing> {
  const listings: Listing[] = [];
  for (const path of paths) listings.push(await listOne(files, path, options));
  const entries = listings.flatMap((listing) => listing.entries);
  const samples = entries.map(({ sample }) => sample);
  if (!options.modalities.includes("paired")) for (const sample of samples) delete sample.paired;
  return {
    entries,
    passedOver: listings.reduce((sum, listing) => sum + listing.passedOver, 0),
    problems: listings.flatMap((listing) => listing.problems),
    warnings: [
      ...listings.flatMap((listing) => listing.warnings),
      ...unifySpellings(samples, "label"),
      ...unifySpellings(samples, "group"),
    ],
  };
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
  const joined: string[] = [];
  for (const alike of groupBy(samples, (sample) => fold(sample[field])).values()) {
    const spellings = [...countsOf(alike.map((sample) => sample[field]))]
      .sort(([a, usesOfA], [b, usesOfB]) => usesOfB - usesOfA || byCodePoint(a, b))
      .map(([spelling]) => spelling);
    for (const sample of alike) sample[field] = spellings[0];
    joined.push(...spellings.slice(1).map((other) => `${quoted(other)} as ${quoted(spellings[0])}`));
  }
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
