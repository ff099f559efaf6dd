// Reads DATA as one data set, and finds everything that is wrong with it.
import { distinct, groupBy } from "../collections.js";
import { InputError, option } from "../errors.js";
import { counted, quoted, someOf } from "../phrases.js";
import { takeFoldersAsCases } from "./bags/folders.js";
import { gatherCases, overlappingCases } from "./bags/gather.js";
import { skim } from "./bags/skim.js";
import type { Dataset, ImageSource, Modality, Sample } from "./dataset.js";
import { findDuplicates, leakingCopies, reportConflictingLabels, type Use, whereUsed } from "./duplicates.js";
import { isUnknownPatient, unknownPatientsWarnings } from "./groups/grouping.js";
import { groupIntoRuns, joinGroups, patientsFirst } from "./groups/joining.js";
import { fillInGroups, sameViewsAmong } from "./groups/settle.js";
import { DarkImages, loadAtCommonDepth } from "./images/bit-depth.js";
import { ImageCache, type ImageCacheOptions, type Platform } from "./images/image-cache.js";
import { byCodePoint, classesOf } from "./labels.js";
import { infers, type ListOptions, type Reading } from "./reading.js";
import { withoutDamagedSlides } from "./slides/damage.js";
import { openSlides, type TiledSlide } from "./slides/entries.js";
import { describeTiling, learntTiling } from "./slides/learnt-tiling.js";
import { focalPlaneNotes } from "./slides/tiles.js";
import { type Entry, inItsRow, type Listing, maskMisfit, placeOf } from "./sources/listing.js";
import { listSamples } from "./sources/sources.js";
import { mendGivenSplit } from "./splits/given-split.js";

export interface InspectOptions extends ImageCacheOptions, Reading, Pick<ListOptions, "heldOutOnly"> {
  /** Both by default. One that is left out is neither decoded nor checked. */
  modalities?: Modality[];
  /** Also takes image files, and samples with no label. */
  unlabelled?: boolean;
  /** Makes each group one case. With `folders`, the files that no sheet lists are a case for each folder. */
  cases?: "groups" | "folders";
  /** With `folders`, how far below its case's folder a file lies: 1, or 2 for patient/field/cell.png. */
  folderDepth?: number;
  /** Decodes all of a case's items, to find the damaged ones. Otherwise most are read only for their digests. */
  decodesItems?: boolean;
  /** Leaves a slide one sample, with its tiles as items, where it would become a sample for each tile. */
  keepsSlidesWhole?: boolean;
  /** Skips a damaged slide, with a warning, where it would be a problem. */
  skipsDamagedSlides?: boolean;
}

export interface Inspection {
  /** The samples that can be used. */
  dataset: Dataset;
  /** All the samples, each with what keeps it from being used. */
  entries: Entry[];
  /** The whole slides and feature files among them, usable or not. */
  slides: TiledSlide[];
  /** Each names the file, the row, the cause and the fix. */
  problems: string[];
  /** What was made of each folder's levels, and of the columns that a sheet names in its own way. */
  readings: string[];
  /** For each image that is used more than once, the places where it is. */
  duplicates: string[][];
  /** Pairs of pictures in different groups that seem to show one view, with the groups that they had until they were joined. */
  nearDuplicates: { image: string; group: string }[][];
  /** Rows, images, lesions or frames, a pair counting once. Those not in the data set are `skipped`. */
  found: number;
  skipped: number;
}

export async function inspect(
  platform: Platform,
  paths: string[],
  options: InspectOptions,
): Promise<Inspection> {
  const { modalities = ["image", "paired"] } = options;
  const listing = await listSamples(platform, paths, { ...options, modalities });
  const images = new ImageCache(platform, { ...options, assumesSteadyRate: !infers(options) });
  if (options.cases === "folders" && takeFoldersAsCases(listing.entries, paths, options.folderDepth))
    listing.readings = [
      `Each folder is one case, as in training. ${option("groupFrom")} or ${option("layout")} changes that.`,
    ];
  const hasSlides = listing.entries.some(({ whole }) => whole === "slide");
  const opened = await openSlides(platform, listing.entries, options);
  listing.entries = opened.entries;
  if (options.cases && !options.decodesItems) await skim(platform, listing.entries, options);
  const listOptions = { ...options, modalities };
  const bitDepth = await loadImages(listing, images, listOptions);
  const all = listing.entries.flatMap((entry) => byFrame(entry, modalities, images));
  for (const entry of all) checkImages(entry, modalities, images);
  const damage = options.skipsDamagedSlides ? withoutDamagedSlides(all) : undefined;
  const pictures = damage?.sound ?? all;
  const tiling = await learntTiling(platform, pictures, (source) => images.factsOf(source), {
    ...options,
    hasSlides,
  });
  const relatives = fillInGroups(pictures, listing, images, listOptions);
  const entries = options.cases ? await gatherCases(pictures, options) : pictures;

  const uses = entries.flatMap((entry) => usesOf(entry, modalities));
  const duplicates = findDuplicates(uses.filter(({ entry }) => entry.sample.label !== ""));
  reportConflictingLabels(duplicates);
  if (options.cases)
    duplicates.push(...overlappingCases(entries.filter(({ sample }) => sample.label !== "")));
  const leaks = leakingCopies(duplicates);
  const isUsable = (entry: Entry): boolean => entry.problems.length === 0 && !leaks.has(entry);
  const usable = entries.filter(isUsable).map(({ sample }) => sample);

  const decides = infers(listOptions) && !options.unlabelled;
  const sameViews =
    decides && !options.cases
      ? sameViewsAmong(
          uses.filter(({ entry }) => isUsable(entry)),
          images,
        )
      : [];
  const nearDuplicates = sameViews.map((pair) =>
    pair.map((use) => ({ image: whereUsed(use), group: use.entry.sample.group })),
  );
  const copies = [...duplicates, ...sameViews].map((same) => same.map(({ entry }) => entry.sample));
  joinGroups(usable, [...relatives, ...copies], decides ? patientsFirst : byCodePoint);
  const mending = decides ? mendGivenSplit(usable) : undefined;
  const samples = usable.filter((sample) => !mending?.leftOut.has(sample));
  if (decides) listing.readings.push(...groupIntoRuns(samples, platform.files.resolve));

  const places = duplicates.map((same) => same.map(whereUsed));
  const warnings = [
    ...(options.unlabelled ? [] : unknownPatientsWarnings(samples)),
    ...(damage?.warnings ?? []),
    ...listing.warnings,
    ...frameWarnings(listing.entries, images),
    ...distinct([
      ...opened.notes,
      ...uses.flatMap(({ source }) => focalPlaneNotes(source.path, images.factsOf(source)?.slide)),
    ]),
    ...(options.bitDepth || Number(bitDepth) < 16 ? [] : darkAmong(uses, images).warnings()),
    ...duplicateWarnings(places, leaks),
    ...nearDuplicateWarnings(nearDuplicates),
    ...(mending?.warnings ?? straddleWarnings(samples)),
  ];
  const learntDepth = options.learnt?.bitDepth;
  const found = entries.length + listing.passedOver + all.length - pictures.length;
  return {
    dataset: {
      ...assemble(samples, warnings, images),
      reader: { files: platform.files, prepareAll: platform.prepareAll },
      tiling,
      features: opened.features,
      ...(bitDepth && { bitDepth }),
    },
    entries,
    slides: opened.slides,
    problems: distinct([
      ...listing.problems,
      ...entries.flatMap((entry) => entry.problems),
      ...(mending?.problems ?? []),
      ...(typeof learntDepth === "number" ? darkAmong(uses, images, learntDepth).problems() : []),
    ]),
    readings: [...listing.readings, ...(hasSlides ? [describeTiling(tiling)] : [])],
    duplicates: places,
    nearDuplicates,
    found,
    skipped: found - samples.length,
  };
}

export function refuseIfAny(problems: string[]): void {
  if (problems.length === 1) throw new InputError(problems[0]);
  if (problems.length > 1)
    throw new InputError([`The data has ${problems.length} problems:`, ...problems].join("\n  "));
}

function sourcesOf({ sample, unfound }: Entry, modalities: Modality[]): ImageSource[] {
  return modalities
    .flatMap((modality) => sample[modality] ?? [])
    .filter(({ path }) => path !== "" && !unfound?.includes(path));
}

/** Gives the depth at which 16-bit files were read, unless they were simply taken at their full range. */
async function loadImages(
  listing: Listing,
  images: ImageCache,
  options: ListOptions,
): Promise<Dataset["bitDepth"]> {
  const sources = listing.entries
    .flatMap((entry) => sourcesOf(entry, options.modalities))
    .filter(({ digest }) => !digest);
  if (options.bitDepth || !infers(options)) {
    await images.load(sources);
    return options.bitDepth;
  }
  const { bitDepth, problems } = await loadAtCommonDepth(sources, images);
  listing.problems.push(...problems);
  if (bitDepth && bitDepth < 16) {
    listing.readings.push(
      `Read the 16-bit images as ${bitDepth}-bit, which holds the brightest of them. ${option("bitDepth")} changes that.`,
    );
  }
  return bitDepth;
}

/** An entry for each frame that was taken of a video or a DICOM series. Others stay as they are. */
function byFrame(entry: Entry, modalities: Modality[], images: ImageCache): Entry[] {
  const { sample, problems } = entry;
  const series = sourcesOf(entry, modalities).find((source) => images.framesOf(source));
  if (!series || images.problemWith(series)) return [entry];
  if (sample.paired) {
    problems.push(
      `${placeOf(sample, series)}: a pair is of two single pictures. Name a frame, as in ${series.path}#frame=1.`,
    );
  }
  if (problems.length > 0) return [entry];
  return images
    .framesOf(series)!
    .map((frame) => ({ ...entry, sample: { ...sample, image: { ...series, frame } }, problems: [] }));
}

function checkImages(entry: Entry, modalities: Modality[], images: ImageCache): void {
  const { sample, problems } = entry;
  if (!modalities.includes("image") && !sample.paired)
    problems.push(
      `${sample.origin}: it has no paired image. Add one, or use ${option("modality", "image")}.`,
    );
  for (const source of sourcesOf(entry, modalities)) {
    const facts = images.factsOf(source);
    const problem =
      images.problemWith(source) ?? (source === sample.image ? maskMisfit(entry, facts?.size) : undefined);
    if (problem) problems.push(inItsRow(sample, problem));
    if (!facts) continue;
    source.digest = facts.digest;
    if (facts.time !== undefined) source.time = facts.time;
    source.traits = facts.traits;
  }
}

function usesOf(entry: Entry, modalities: Modality[]): Use[] {
  return sourcesOf(entry, modalities).flatMap((source) =>
    source.digest === undefined ? [] : { entry, source },
  );
}

function frameWarnings(entries: Entry[], images: ImageCache): string[] {
  const series = entries
    .map(({ sample }) => sample.image)
    .filter((image) => images.framesOf(image) && !images.problemWith(image));
  if (series.length === 0) return [];
  const frames = series.reduce((sum, image) => sum + images.framesOf(image)!.length, 0);
  return [
    `Took ${counted(frames, "frame")} of ${counted(series.length, "file")} with several, each file's frames in one group. ` +
      `${option("frameRate")} sets how many are taken a second, 1 by default.`,
  ];
}

function darkAmong(uses: Use[], images: ImageCache, depth?: number): DarkImages {
  const dark = new DarkImages(depth);
  for (const { source } of uses) dark.add(source.path, images.factsOf(source)?.brightest);
  return dark;
}

function duplicateWarnings(places: string[][], leaks: Set<Entry>): string[] {
  const warnings: string[] = [];
  if (places.length > 0) {
    warnings.push(
      `Found duplicates of ${counted(places.length, "image")}, such as ${someOf(places[0])}. ` +
        "Groups that share an image count as one, so that it is never on both sides of a split.",
    );
  }
  if (leaks.size > 0) {
    const origins = [...leaks].map(({ sample }) => sample.origin);
    warnings.push(`Passed over ${counted(leaks.size, "duplicate")} of held-out images: ${someOf(origins)}.`);
  }
  return warnings;
}

function nearDuplicateWarnings(pairs: Inspection["nearDuplicates"]): string[] {
  if (pairs.length === 0) return [];
  return [
    `Found ${counted(pairs.length, "near-duplicate")} across groups, such as ${describeNearDuplicates(pairs[0])}. ` +
      "Their groups count as one, so that one view is never on both sides of a split.",
  ];
}

export function describeNearDuplicates(pair: Inspection["nearDuplicates"][number]): string {
  return pair
    .map(({ image, group }) => (isUnknownPatient(group) ? image : `${image} in the group ${quoted(group)}`))
    .join(" and ");
}

/** For a run that keeps the split that it began with. */
function straddleWarnings(samples: Sample[]): string[] {
  const straddling = [...groupBy(samples, ({ group }) => group)]
    .filter(([, members]) => distinct(members.map(({ split }) => split ?? "train")).length > 1)
    .map(([group]) => quoted(group));
  if (straddling.length === 0) return [];
  return [
    `The data's own split has ${counted(straddling.length, "group")} on both sides, which flatters held-out scores: ` +
      `${someOf(straddling)}. Move each group's images to one side.`,
  ];
}

function assemble(samples: Sample[], warnings: string[], images: ImageCache): Omit<Dataset, "reader"> {
  return {
    samples,
    classes: classesOf(samples).filter((label) => label !== ""),
    warnings,
    largestPicture: images.largestPicture,
    async picture(sample, modality, view) {
      const source = sample[modality];
      if (!source) throw new Error(`${sample.origin} has no ${modality} image.`);
      return images.picture(source, view);
    },
    close: () => Promise.resolve(images.close()),
  };
}
