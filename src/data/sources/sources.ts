import { distinct, groupBy } from "../../collections.js";
import { InputError, option } from "../../errors.js";
import { quoted, someOf } from "../../phrases.js";
import { openFolders } from "../bags/folders.js";
import { parseImageName, type Sample } from "../dataset.js";
import { inferPatients } from "../groups/patients.js";
import type { ImageReader } from "../images/prepare.js";
import { commonestSpellings } from "../labels.js";
import { cutIntoLesions } from "../masks/lesions.js";
import { MaskFolder } from "../masks/mask-folder.js";
import { idKey } from "../near-match.js";
import { findsPatients, infers, type ListOptions, needsLabels } from "../reading.js";
import { markSlides } from "../slides/entries.js";
import { setTiling } from "../slides/tiling.js";
import { keepHeldOutPart } from "../splits/given-split.js";
import { readManifest } from "../tables/manifest.js";
import {
  type Files,
  imagesIn,
  isArchive,
  isImageFile,
  isSheet,
  isStill,
  isUnreadablePhoto,
  splitPath,
} from "./files.js";
import { readFolder } from "./folders/folders.js";
import { groupAsLearnt, groupByNames } from "./groups-from-names.js";
import { IdFinder, type ImageFinder, PathFinder } from "./image-finder.js";
import { refuseNonClasses } from "./label-checks.js";
import { emptyListing, type Listing, merged } from "./listing.js";
import { relabel } from "./relabel.js";

/** Lists manifests and folders as one, with a single spelling for each class and each group. */
export async function listSamples(
  reader: ImageReader,
  paths: string[],
  options: ListOptions,
): Promise<Listing> {
  const { files, prepareAll } = reader;
  await checkOptions(files, paths, options);
  const masks = options.masks === undefined ? undefined : await MaskFolder.open(files, options.masks);
  const lister = new Lister(reader, options, masks);
  const listings: Listing[] = [];
  for (const path of paths) listings.push(await lister.list(path));
  const listing = merged(listings);

  // A class that is left out needs no masks, but a class that a mask gives is not known until it is read.
  const { mapLabel, maskLabel, groupFrom, bitDepth } = options;
  if (mapLabel && !maskLabel) relabel(listing, mapLabel);
  if (groupFrom) groupByNames(listing.entries, groupFrom);
  else if (options.learnt?.groupFrom && !options.independent)
    groupAsLearnt(listing, options.learnt.groupFrom);
  if (options.independent) for (const { sample } of listing.entries) sample.group = "";
  // A sheet of test images alone says so in each row, and divides nothing.
  const isAllHeldOut = (part: Sample["split"]): boolean =>
    listing.entries.every(({ sample }) => sample.split === part && sample.origin !== sample.image.path);
  if (options.resplit || (!options.columns?.split && (isAllHeldOut("test") || isAllHeldOut("validation"))))
    for (const { sample } of listing.entries) delete sample.split;
  if (options.heldOutOnly) keepHeldOutPart(listing);
  if (needsLabels(options) && infers(options))
    refuseNonClasses(listing.entries, Object.values(mapLabel ?? {}));
  listing.entries = await openFolders(files, listing.entries, (folder) => lister.imagesIn(folder));
  setTiling(listing.entries, options);
  await markSlides(files, listing.entries);
  if (masks) await cutIntoLesions(listing, masks, prepareAll, options);
  if (mapLabel && maskLabel) relabel(listing, mapLabel);

  const samples = listing.entries.map(({ sample }) => sample);
  if (!options.modalities.includes("paired")) for (const sample of samples) delete sample.paired;
  if (bitDepth) for (const { image, paired = image } of samples) image.bitDepth = paired.bitDepth = bitDepth;
  for (const field of ["label", "group"] as const)
    listing.warnings.push(...unifySpellings(samples, field), ...idsThatMayBeOne(samples, field));
  // Labelled data waits for its images, which hold more signs.
  if (options.unlabelled && findsPatients(options))
    listing.readings.push(...inferPatients(listing.entries, { surestOnly: true }).readings);
  return listing;
}

async function checkOptions(files: Files, paths: string[], options: ListOptions): Promise<void> {
  if (options.maskLabel && options.masks === undefined)
    throw new InputError(
      `${option("maskLabel")} names the colours of masks. Say where they are with ${option("masks")}.`,
    );
  if (options.independent && options.groupFrom)
    throw new InputError(
      `${option("independent")} and ${option("groupFrom")} each say what a group is. Keep one.`,
    );
  if (options.root !== undefined && (await files.kind(options.root)) !== "folder")
    throw new InputError(`${option("root", options.root)} is not a folder. Check the path.`);
  const kinds = await Promise.all(paths.map((path) => files.kind(path)));
  if (options.layout && kinds.every((kind) => kind === "file"))
    throw new InputError(
      `${option("layout")} says how to read a folder, and ${paths[0]} is a file. Leave it out.`,
    );
  const forSheets = (["join", "root", "oneHot", "pairedWhen"] as const).find(
    (name) => options[name] !== undefined,
  );
  if (!forSheets || kinds.some((kind) => kind !== "folder")) return;
  throw new InputError(
    `${option(forSheets)} says how to read a manifest, and ${paths[0]} is a folder. Give the sheet instead.`,
  );
}

/** Lists one argument at a time. */
class Lister {
  private belowRoot?: ImageFinder;

  constructor(
    private readonly reader: ImageReader,
    private readonly options: ListOptions,
    private readonly masks?: MaskFolder,
  ) {}

  async list(path: string): Promise<Listing> {
    const { reader, options, masks } = this;
    const { files } = reader;
    try {
      const kind = await files.kind(path);
      if (kind === "folder")
        return await readFolder(reader, path, options, (file) => masks?.isMask(file, path) ?? false);
      if (kind && isArchive(path))
        throw new InputError(
          `${path} is an archive, and only a plain zip file is read as it is. Unpack it, and give its folder.`,
        );
      if (options.unlabelled && !isSheet(path)) return listImage(path);
      if (isSheet(path) || !(isUnreadablePhoto(path) || (await isImageFile(files, path))))
        return await readManifest(files, path, await this.finderFor(path), options);
      throw new InputError(
        `${path} is one image, with no label. Give a manifest, or a folder of class folders.`,
      );
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { ...emptyListing(), problems: [error.message] };
    }
  }

  async imagesIn(folder: string): Promise<string[]> {
    const isWanted = (path: string): boolean =>
      (this.options.verbatim !== "stills" || isStill(path)) && !this.masks?.isMask(path, folder);
    return (await imagesIn(this.reader.files, folder)).filter(isWanted);
  }

  private async finderFor(manifest: string): Promise<ImageFinder> {
    const { root } = this.options;
    if (root === undefined) return new PathFinder(this.reader.files, splitPath(manifest)[0]);
    return (this.belowRoot ??= new IdFinder(root, await this.imagesIn(root)));
  }
}

/** A file that is missing stays in the list, to be reported with the others that cannot be read. */
function listImage(name: string): Listing {
  const image = parseImageName(name);
  return {
    ...emptyListing(),
    entries: [{ sample: { image, label: "", group: "", origin: image.path }, problems: [] }],
  };
}

/** Rewrites each name to its commonest spelling, and says which were joined. */
export function unifySpellings(samples: Sample[], field: "label" | "group"): string[] {
  const spellings = commonestSpellings(samples.map((sample) => sample[field]));
  for (const sample of samples) sample[field] = spellings.get(sample[field])!;
  const joined = [...spellings]
    .filter(([name, commonest]) => name !== commonest)
    .map(([name, commonest]) => `${quoted(name)} as ${quoted(commonest)}`);
  return joined.length > 0 ? [`Joined the spellings of a ${field}: read ${someOf(joined)}.`] : [];
}

/** `001017` and `1017` may be two patients, or one whose zeros a spreadsheet dropped. Only the user knows. */
export function idsThatMayBeOne(samples: Sample[], field: "label" | "group"): string[] {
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
