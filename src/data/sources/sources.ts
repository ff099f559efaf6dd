import { distinct, groupBy } from "../../collections.js";
import { InputError, option } from "../../errors.js";
import { quoted, someOf } from "../../phrases.js";
import { parseImageName, type Sample } from "../dataset.js";
import type { ImageReader } from "../images/prepare.js";
import { commonestSpellings } from "../labels.js";
import { cutIntoLesions } from "../masks/lesions.js";
import { MaskFolder } from "../masks/mask-folder.js";
import { idKey } from "../near-match.js";
import type { ListOptions } from "../reading.js";
import { readManifest } from "../tables/manifest.js";
import { type Files, imagesIn, isImageFile, isStill, splitPath } from "./files.js";
import { readFolder } from "./folders.js";
import { groupByNames } from "./groups-from-names.js";
import { IdFinder, type ImageFinder, PathFinder } from "./image-finder.js";
import { emptyListing, type Listing } from "./listing.js";
import { relabel } from "./relabel.js";

const SHEET_EXTENSION = /\.(csv|tsv|txt|xls[xm]?)$/i;

export function isSheet(path: string): boolean {
  return SHEET_EXTENSION.test(path);
}

/** Lists manifests and folders as one, with a single spelling for each class and each group. */
export async function listSamples(
  { files, prepareAll }: ImageReader,
  paths: string[],
  options: ListOptions,
): Promise<Listing> {
  await checkOptions(files, paths, options);
  const masks = options.masks === undefined ? undefined : await MaskFolder.open(files, options.masks);
  const lister = new Lister(files, options, masks);
  const listings: Listing[] = [];
  for (const path of paths) listings.push(await lister.list(path));
  const listing: Listing = {
    entries: listings.flatMap(({ entries }) => entries),
    passedOver: listings.reduce((sum, { passedOver }) => sum + passedOver, 0),
    problems: listings.flatMap(({ problems }) => problems),
    warnings: listings.flatMap(({ warnings }) => warnings),
  };

  // A class that is left out needs no masks, but a class that a mask gives is not known until it is read.
  const { mapLabel, maskLabel, groupFrom, bitDepth } = options;
  if (mapLabel && !maskLabel) relabel(listing, mapLabel);
  if (groupFrom) groupByNames(listing.entries, groupFrom);
  if (masks) await cutIntoLesions(listing, masks, prepareAll, maskLabel);
  if (mapLabel && maskLabel) relabel(listing, mapLabel);

  const samples = listing.entries.map(({ sample }) => sample);
  if (!options.modalities.includes("paired")) for (const sample of samples) delete sample.paired;
  if (bitDepth) for (const { image, paired = image } of samples) image.bitDepth = paired.bitDepth = bitDepth;
  for (const field of ["label", "group"] as const)
    listing.warnings.push(...unifySpellings(samples, field), ...idsThatMayBeOne(samples, field));
  return listing;
}

async function checkOptions(files: Files, paths: string[], options: ListOptions): Promise<void> {
  if (options.maskLabel && options.masks === undefined)
    throw new InputError(
      `${option("maskLabel")} names the colours of masks. Say where they are with ${option("masks")}.`,
    );
  if (options.root !== undefined && (await files.kind(options.root)) !== "folder")
    throw new InputError(`${option("root", options.root)} is not a folder. Check the path.`);
  const forSheets = (["join", "root", "oneHot", "pairedWhen"] as const).find(
    (name) => options[name] !== undefined,
  );
  if (!forSheets) return;
  for (const path of paths) if ((await files.kind(path)) !== "folder") return;
  throw new InputError(
    `${option(forSheets)} says how to read a manifest, and ${paths[0]} is a folder. Give the sheet instead.`,
  );
}

/** Lists one argument at a time. */
class Lister {
  private belowRoot?: ImageFinder;

  constructor(
    private readonly files: Files,
    private readonly options: ListOptions,
    private readonly masks?: MaskFolder,
  ) {}

  async list(path: string): Promise<Listing> {
    const { files, options, masks } = this;
    try {
      const isFolder = (await files.kind(path)) === "folder";
      // Only a layout tells which of a folder's images are paired ones.
      if (options.unlabelled && (isFolder ? options.modalities.includes("image") : !isSheet(path)))
        return await this.listImages(path, isFolder);
      if (isFolder)
        return await readFolder(files, path, options, (file) => masks?.isMask(file, path) ?? false);
      if (isSheet(path) || !(await isImageFile(files, path)))
        return await readManifest(files, path, await this.finderFor(path), options);
      throw new InputError(
        `${path} is one image, with no label. Give a manifest, or a folder of class folders.`,
      );
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { ...emptyListing(), problems: [error.message] };
    }
  }

  /** A file that is missing stays in the list, to be reported with the others that cannot be read. */
  private async listImages(path: string, isFolder: boolean): Promise<Listing> {
    const images = isFolder ? await this.imagesIn(path) : [path];
    const entries = images.map((name) => {
      const image = isFolder ? { path: name } : parseImageName(name);
      return { sample: { image, label: "", group: "", origin: image.path }, problems: [] };
    });
    return { ...emptyListing(), entries };
  }

  private async imagesIn(folder: string): Promise<string[]> {
    const isWanted = (path: string): boolean =>
      (!this.options.stillsOnly || isStill(path)) && !this.masks?.isMask(path, folder);
    return (await imagesIn(this.files, folder)).filter(isWanted);
  }

  private async finderFor(manifest: string): Promise<ImageFinder> {
    const { root } = this.options;
    if (root === undefined) return new PathFinder(this.files, splitPath(manifest)[0]);
    return (this.belowRoot ??= new IdFinder(root, await this.imagesIn(root)));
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

/** `001017` and `1017` may be two patients, or one whose zeros a spreadsheet dropped. Only the user knows. */
function idsThatMayBeOne(samples: Sample[], field: "label" | "group"): string[] {
  const alike = [...groupBy(distinct(samples.map((sample) => sample[field])), idKey).values()]
    .filter((names) => names.length > 1)
    .map((names) => names.map(quoted).join(" and "));
  if (alike.length === 0) return [];
  const fix =
    field === "label"
      ? `merge them with ${option("mapLabel")}`
      : "write them alike, or a split may part them";
  return [`Kept apart ${field}s that may be one: ${someOf(alike)}. If they are one, ${fix}.`];
}
