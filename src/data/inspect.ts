import { InputError } from "../errors.js";
import { boxText } from "./images/boxes.js";
import { distinct, groupBy } from "../collections.js";
import type { Reading } from "./reading.js";
import type { Dataset, ImageSource, Modality, Sample } from "./dataset.js";
import {
  findDuplicates,
  leakingCopies,
  mergeGroups,
  reportConflictingLabels,
  type Use,
  whereUsed,
} from "./duplicates.js";
import { Gallery, type GalleryOptions, type Platform } from "./images/image-cache.js";
import { classesOf } from "./labels.js";
import type { Entry } from "./sources/listing.js";
import { counted, quoted, someOf } from "../phrases.js";
import { digestOf } from "./images/prepare.js";
import { listSamples } from "./sources/sources.js";

export interface InspectOptions extends GalleryOptions, Reading {
  /** Both by default. One that is left out is neither decoded nor checked. */
  modalities?: Modality[];
}

export interface Inspection {
  /** The samples that can be used. */
  dataset: Dataset;
  /** Each names the file, the row, the cause and the fix. */
  problems: string[];
  /** For each image that is used more than once, the places where it is. */
  duplicates: string[][];
  /** A manifest's rows and a folder's images, a pair counting once. Those not in the data set are `skipped`. */
  found: number;
  skipped: number;
}

/** Reads manifests and folders as one data set, and finds everything that is wrong with them. */
export async function inspect(
  platform: Platform,
  paths: string[],
  options: InspectOptions,
): Promise<Inspection> {
  const { modalities = ["image", "paired"] } = options;
  const listing = await listSamples(platform.files, paths, { ...options, modalities });
  const { entries } = listing;
  const gallery = new Gallery(platform, options);
  await gallery.load(entries.flatMap(({ sample }) => sourcesOf(sample, modalities)));
  for (const entry of entries) checkImages(entry, modalities, gallery);

  const duplicates = findDuplicates(entries.flatMap((entry) => usesOf(entry, modalities, gallery)));
  reportConflictingLabels(duplicates);
  const leaks = leakingCopies(duplicates);
  const samples = entries
    .filter((entry) => entry.problems.length === 0 && !leaks.has(entry))
    .map(({ sample }) => sample);
  mergeGroups(samples, duplicates);

  const places = duplicates.map((same) => same.map(whereUsed));
  const warnings = [...listing.warnings, ...duplicateWarnings(places, leaks), ...straddleWarnings(samples)];
  const found = entries.length + listing.passedOver;
  return {
    dataset: await assemble(samples, classesOf(samples), warnings, gallery),
    problems: [...listing.problems, ...entries.flatMap((entry) => entry.problems)],
    duplicates: places,
    found,
    skipped: found - samples.length,
  };
}

/** Loads files as unlabelled samples, one for each and in order. */
export async function loadImages(
  platform: Platform,
  paths: string[],
  options: GalleryOptions,
): Promise<Dataset> {
  const samples = paths.map((path) => ({ image: { path }, label: "", group: "", origin: path }));
  const gallery = new Gallery(platform, options);
  await gallery.load(samples.map(({ image }) => image));
  refuseIfAny(distinct(samples.flatMap(({ image }) => gallery.problemWith(image) ?? [])));
  return assemble(samples, [], [], gallery);
}

export function refuseIfAny(problems: string[]): void {
  if (problems.length === 1) throw new InputError(problems[0]);
  if (problems.length > 1)
    throw new InputError([`The data has ${problems.length} problems:`, ...problems].join("\n  "));
}

function sourcesOf(sample: Sample, modalities: Modality[]): ImageSource[] {
  return modalities.flatMap((modality) => sample[modality] ?? []).filter(({ path }) => path !== "");
}

function checkImages({ sample, problems }: Entry, modalities: Modality[], gallery: Gallery): void {
  const sources = sourcesOf(sample, modalities);
  if (!modalities.includes("image") && !sample.paired) {
    problems.push(`${sample.origin}: it has no paired image. Add one, or use --modality image.`);
  }
  // In a folder the origin is the file itself, which the problem already names.
  const row = sample.origin === sample.image.path ? "" : `${sample.origin}: `;
  for (const problem of sources.flatMap((source) => gallery.problemWith(source) ?? []))
    problems.push(row + problem);
  // Named by content, a lone image's group is the same wherever the data is kept.
  const [digest] = sources.flatMap((source) => gallery.digest(source) ?? []);
  if (digest) sample.group ||= `image-${digest.slice(0, 16)}`;
}

function usesOf(entry: Entry, modalities: Modality[], gallery: Gallery): Use[] {
  if (entry.sample.label === "") return [];
  return sourcesOf(entry.sample, modalities).flatMap((source) => {
    const digest = gallery.digest(source);
    return digest === undefined ? [] : [{ entry, source, digest }];
  });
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

async function assemble(
  samples: Sample[],
  classes: string[],
  warnings: string[],
  gallery: Gallery,
): Promise<Dataset> {
  for (const { image, paired } of samples)
    for (const source of paired ? [image, paired] : [image]) source.digest = gallery.digest(source);
  const contentOf = (source?: ImageSource): unknown => source && [source.digest, boxText(source.box)];
  const essence = samples.map(({ image, paired, label, group, split }) => [
    contentOf(image),
    contentOf(paired),
    label,
    group,
    split,
  ]);
  return {
    samples,
    classes,
    warnings,
    fingerprint: await digestOf(new TextEncoder().encode(JSON.stringify(essence))),
    largestPicture: gallery.largestPicture,
    async picture(sample, modality, view) {
      const source = sample[modality];
      if (!source) throw new Error(`${sample.origin} has no ${modality} image.`);
      return gallery.picture(source, view);
    },
    close: () => Promise.resolve(gallery.close()),
  };
}
