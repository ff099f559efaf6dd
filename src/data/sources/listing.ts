import { counted, someOf } from "../../phrases.js";
import { imageName, type ImageSource, type Sample } from "../dataset.js";
import type { Size } from "../images/resample.js";
import { splitPath } from "./files.js";

/** A sample as the data describes it, before its images are opened. */
export interface Entry {
  /** Its group is empty where the data names none, and so is a path that could not be made out. */
  sample: Sample;
  /** The name of a folder above its image that seems to be its patient's, where no group was named. */
  patientFolder?: string;
  /** Whole messages. An entry with any is not used. */
  problems: string[];
  /** The paths of images that were not found, which `problems` has already explained. */
  unfound?: string[];
  /** The folder that its row names, of which this is one file. */
  folder?: string;
  /** Set if it names all of a slide, or a file of a slide's features. */
  whole?: "slide" | "features";
  /** The mask that its box came from, which must be as large as its image. */
  mask?: Size & { path: string };
}

/** Its row and its image's file. In a folder the file is all there is to name. */
export function placeOf({ origin, image }: Sample, source: ImageSource = image): string {
  return origin === image.path ? imageName(source) : `${origin} (${imageName(source)})`;
}

/** The group of a file that the data puts in none. Named by content, it is the same wherever the data is kept. */
export function loneGroup(digest: string): string {
  return `image-${digest.slice(0, 16)}`;
}

export function isLoneGroup(group: string): boolean {
  return /^image-[\da-f]{16}$/.test(group);
}

/** A problem that names a file, with the row in front if there is one. */
export function inItsRow({ origin, image }: Sample, problem: string): string {
  return origin === image.path ? problem : `${origin}: ${problem}`;
}

export function maskMisfit({ mask, sample }: Entry, size?: Size): string | undefined {
  if (!mask || !size || (mask.width === size.width && mask.height === size.height)) return undefined;
  return (
    `${sample.image.path} is ${size.width}×${size.height} when upright, and its mask ${mask.path} is ` +
    `${mask.width}×${mask.height}. Save the mask at the image's size.`
  );
}

/** What a manifest or a folder holds. */
export interface Listing {
  entries: Entry[];
  /** How many rows or images were passed over, each explained by a problem or a warning. */
  passedOver: number;
  /** Those that belong to no single entry. */
  problems: string[];
  warnings: string[];
  /** What was made of a folder's levels or a sheet's columns, a line for each. */
  readings: string[];
}

export function emptyListing(): Listing {
  return { entries: [], passedOver: 0, problems: [], warnings: [], readings: [] };
}

export function merged(listings: Listing[]): Listing {
  return {
    entries: listings.flatMap(({ entries }) => entries),
    passedOver: listings.reduce((sum, { passedOver }) => sum + passedOver, 0),
    problems: listings.flatMap(({ problems }) => problems),
    warnings: listings.flatMap(({ warnings }) => warnings),
    readings: listings.flatMap(({ readings }) => readings),
  };
}

/** Counts these as found and not used, and says which they are. */
export function passOver(
  listing: Listing,
  places: string[],
  noun: string,
  reason: string,
  advice: string = "",
): void {
  if (places.length === 0) return;
  listing.passedOver += places.length;
  listing.warnings.push(`Passed over ${counted(places.length, noun)} ${reason}: ${someOf(places)}.${advice}`);
}

/** An image file met while walking a folder. */
export interface FoundImage {
  path: string;
  /** Those below the folder that the user gave, down to the file's own. */
  folders: string[];
  name: string;
}

/** An image's folders with the user's own in front, whose name may be part of a published layout. */
export function routeFrom(root: string, { folders }: FoundImage): string[] {
  return [splitPath(root)[1], ...folders];
}

const SPLIT_NAMES = [
  ["train", /^train(ing)?$/i],
  ["validation", /^val(id|idation)?$/i],
  ["test", /^test(ing)?$/i],
] as const;

/** The part of a given split that a folder or a cell of this name stands for. */
export function splitNamed(name: string = ""): Sample["split"] {
  return SPLIT_NAMES.find(([, pattern]) => pattern.test(name))?.[0];
}
