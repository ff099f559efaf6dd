import type { Sample } from "../dataset.js";

/** A sample as the data describes it, before its images are opened. */
export interface Entry {
  /** Its group is empty where the data names none, and so is a path that could not be made out. */
  sample: Sample;
  /** Whole messages. An entry with any is not used. */
  problems: string[];
}

/** What a manifest or a folder holds. */
export interface Listing {
  entries: Entry[];
  /** How many rows or images were passed over, each explained by a problem or a warning. */
  passedOver: number;
  /** Those that belong to no single entry. */
  problems: string[];
  warnings: string[];
}

export function emptyListing(): Listing {
  return { entries: [], passedOver: 0, problems: [], warnings: [] };
}

/** An image file met while walking a folder. */
export interface FoundImage {
  path: string;
  /** From the folder that the user gave, itself included, down to the file's own. */
  folders: string[];
  name: string;
}

const SPLIT_FOLDERS = [
  ["train", /^train(ing)?$/i],
  ["validation", /^val(id|idation)?$/i],
  ["test", /^test(ing)?$/i],
] as const;

/** The part of a given split that a folder of this name holds. */
export function splitNamed(folder: string = ""): Sample["split"] {
  return SPLIT_FOLDERS.find(([, pattern]) => pattern.test(folder))?.[0];
}
