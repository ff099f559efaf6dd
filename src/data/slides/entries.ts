// Rows and files that name a whole slide, or a file of its features.
import { countsOf } from "../../collections.js";
import { InputError } from "../../errors.js";
import type { ImageSource, ViewPreprocessing } from "../dataset.js";
import type { ImageReader } from "../images/prepare.js";
import { damaged } from "../images/refusals.js";
import { type Files, isStill, isVideo } from "../sources/files.js";
import { type Entry, inItsRow } from "../sources/listing.js";
import { areAlike, describeFeatures, type FeatureKind, readFeatureFile } from "./feature-files.js";
import { isSlide } from "./kinds.js";
import { isFeatureFile } from "./names.js";
import { tilesOf } from "./tiles.js";
import { hasGivenScale } from "./tiling.js";

/** Says which entries are whole slides or feature files. A box in a slide makes its entry a tile. */
export async function markSlides(files: Files, entries: Entry[]): Promise<void> {
  const slides = new Map<string, boolean>();
  for (const entry of entries) {
    const { image } = entry.sample;
    const { path } = image;
    if (isFeatureFile(path)) entry.whole = "features";
    const mayBeSlide = isStill(path) ? /\.(tiff?|btf|tf8)$/i.test(path) : path !== "" && !isVideo(path);
    if (entry.whole || !mayBeSlide) continue;
    if (!slides.has(path)) slides.set(path, await isSlide(files, path, hasGivenScale(image.tiling)));
    if (!slides.get(path)) continue;
    if (image.box) image.isTile = true;
    else entry.whole = "slide";
  }
}

export interface TiledSlide {
  source: ImageSource;
  /** None if it was refused. */
  tiles: ImageSource[];
}

export interface OpenedSlides {
  entries: Entry[];
  slides: TiledSlide[];
  notes: string[];
  /** What the feature files hold, if there are any. */
  features?: FeatureKind;
}

/**
 * For cases, or when asked to, gives each slide or feature file its tiles as items. Otherwise it puts an entry for each tile in its
 * slide's place. One that cannot be read keeps its entry, with the problem.
 */
export async function openSlides(
  reader: ImageReader,
  entries: Entry[],
  options: {
    preprocessing: ViewPreprocessing;
    cases?: unknown;
    keepsSlidesWhole?: boolean;
    unlabelled?: boolean;
    damagedSlides?: string[];
    onProgress?: (done: number, total: number) => void;
  },
): Promise<OpenedSlides> {
  const wholes = entries.filter(({ whole, problems }) => whole && problems.length === 0);
  const keepsWhole = options.cases || options.keepsSlidesWhole;
  const notes: string[] = [];
  const kinds = new Map<Entry, FeatureKind>();
  async function itemsOf(entry: Entry): Promise<ImageSource[]> {
    const { image, paired } = entry.sample;
    if (paired)
      throw new InputError(
        `${image.path} is a whole slide, and a pair is of two single pictures. Name a tile.`,
      );
    if (entry.whole === "slide") {
      const found = await tilesOf(reader, image, options.preprocessing);
      if (options.damagedSlides?.includes(found.digest))
        throw new InputError(`${image.path} ${damaged("not all of its pixels could be decoded").message}`);
      notes.push(...found.notes);
      return found.tiles;
    }
    const { items, width, encoder } = await readFeatureFile(reader, image);
    kinds.set(entry, { width, encoder });
    return items;
  }
  for (const [done, entry] of wholes.entries()) {
    const { sample, problems } = entry;
    // Without cases, reading a feature file as a picture says why it cannot be.
    if (entry.whole === "features" && !options.cases) continue;
    try {
      sample.items = await itemsOf(entry);
      if (keepsWhole) sample.image.digest = sample.items[0].digest;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(inItsRow(sample, error.message));
      entry.unfound = [sample.image.path];
    }
    options.onProgress?.(done + 1, wholes.length);
  }
  const slides = wholes.map(({ sample }) => ({ source: sample.image, tiles: sample.items ?? [] }));
  // In predicting, the model says which kind is right.
  const features = options.unlabelled ? undefined : commonKind(kinds, entries);
  return { entries: keepsWhole ? entries : entries.flatMap(byTile), slides, notes, features };
}

function byTile(entry: Entry): Entry[] {
  const { items, ...sample } = entry.sample;
  if (!items) return [entry];
  return items.map(({ digest, ...image }) => ({
    sample: { ...sample, image },
    problems: [],
    patientFolder: entry.patientFolder,
  }));
}

/** Features from two encoders mean different things, so those of the rarer kinds, and any pictures, are refused. */
function commonKind(kinds: Map<Entry, FeatureKind>, entries: Entry[]): FeatureKind | undefined {
  if (kinds.size === 0) return undefined;
  const counts = countsOf([...kinds.values()].map(describeFeatures));
  const common = [...kinds.values()].reduce((best, kind) =>
    counts.get(describeFeatures(kind))! > counts.get(describeFeatures(best))! ? kind : best,
  );
  for (const entry of entries) {
    const { sample, problems } = entry;
    const kind = kinds.get(entry);
    if (problems.length > 0 || (kind && areAlike(kind, common))) continue;
    const own = kind ? `has ${describeFeatures(kind)}` : "is not a file of features";
    problems.push(
      inItsRow(
        sample,
        `${sample.image.path} ${own}, and the others have ${describeFeatures(common)}. Make them all with one encoder.`,
      ),
    );
    entry.unfound = [sample.image.path];
  }
  return common;
}
