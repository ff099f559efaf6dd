// How DATA is read. A run or a study records this, so that it reads the same samples again.
import { z } from "zod";
import type { BitDepth, Modality } from "./dataset.js";
import { parseLayout } from "./sources/folders/layout.js";
import { COLUMNS, type ColumnNames } from "./tables/columns.js";

export interface Reading {
  /** A sheet's own headings for the columns that it names differently. */
  columns?: ColumnNames;
  /** What each level of a folder is, from the top, as `split/class/patient`. By default it is found. */
  layout?: string;
  /** A new name for each of these classes. Classes with one new name merge, and an empty one leaves a class out. */
  mapLabel?: Record<string, string>;
  /** More sheets, each joined to the manifest on the columns that they share. */
  join?: string[];
  /** A folder in which to find a manifest's images, at any depth, by path, file name or id. */
  root?: string;
  /** A column for each class, which holds 1 in that class's rows. */
  oneHot?: string[];
  /** One column and its value. Such a row is the paired image of the other row in its group. */
  pairedWhen?: Record<string, string>;
  /** A folder of masks named as their images are. Each lesion in a mask becomes a sample. */
  masks?: string;
  /** The class of each colour in the masks, as `{"#ff0000": "adenoma"}`. An empty one leaves a colour out, and `*` keeps the image's own. */
  maskLabel?: Record<string, string>;
  /** A regular expression. What it captures of a file's name is the group. */
  groupFrom?: string;
  /** How many frames to take from each second of a video. 1 by default. */
  frameRate?: number;
  /** Passes over the videos and DICOM files in folders. */
  stillsOnly?: boolean;
  /** How many bits of a 16-bit PNG or TIFF are in use. */
  bitDepth?: BitDepth;
}

const text = z.string().trim().min(1, "must not be empty");
const path = z.string().min(1, "must not be empty");

function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

export const readingSchema = z.object({
  columns: z.partialRecord(z.enum(COLUMNS), z.string()).optional(),
  layout: z
    .string()
    .refine(
      parseLayout,
      "must name each level, as in split/class/patient, from class, patient, split, fold, paired=NAME and any",
    )
    .optional(),
  mapLabel: z.record(z.string(), z.string()).optional(),
  join: z.array(path).optional(),
  root: path.optional(),
  oneHot: z.array(text).min(1, "must name a column").optional(),
  pairedWhen: z
    .record(text, z.string())
    .refine((condition) => Object.keys(condition).length === 1, "must name one column and its value")
    .optional(),
  masks: path.optional(),
  maskLabel: z.record(z.string(), z.string()).optional(),
  groupFrom: path.refine(isPattern, "must be a regular expression, such as ^(\\d+)-").optional(),
  frameRate: z.number().positive("must be above 0").optional(),
  stillsOnly: z.boolean().optional(),
  bitDepth: z.literal([8, 9, 10, 11, 12, 13, 14, 15, 16, "auto"], "must be from 8 to 16, or auto").optional(),
}) satisfies z.ZodType<Reading>;

/**
 * The rules by which data is read unasked. A run records their number and keeps to them, so that it goes on with the
 * samples that it began with. The first took a folder's outermost level for its classes, and inferred nothing.
 */
export const NEWEST_RULES = 2;

/** As a class in `maskLabel`, the image's own. */
export const OWN_CLASS = "*";

/** What a job needs of the samples, beside how the user says to read them. */
export interface ListOptions extends Reading {
  /** The newest by default. */
  rules?: number;
  modalities: Modality[];
  /** For predicting: labels and groups may be missing, and DATA may name image files. */
  unlabelled?: boolean;
}

export function infers({ rules = NEWEST_RULES }: ListOptions): boolean {
  return rules > 1;
}

/** Whether a sheet or a folder has to give each sample its class. */
export function needsLabels({ unlabelled, maskLabel }: ListOptions): boolean {
  return !unlabelled && (!maskLabel || Object.values(maskLabel).includes(OWN_CLASS));
}
