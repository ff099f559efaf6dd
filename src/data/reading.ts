// How DATA is read. A run or a study records this, so that it reads the same samples again.
import { z } from "zod";
import type { Modality } from "./dataset.js";
import { COARSEST_SLIDE, DEFAULT_MICRONS } from "./slides/slide.js";
import { parseLayout } from "./sources/folders/layout.js";
import { COLUMNS } from "./tables/columns.js";

const text = z.string().trim().min(1, "must not be empty");
const path = z.string().min(1, "must not be empty");
const scale = z
  .number()
  .positive("must be above 0")
  .lt(COARSEST_SLIDE, "must be in µm a pixel, such as 0.5, and not a magnification");

function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

export const readingSchema = z.object({
  columns: z
    .partialRecord(z.enum(COLUMNS), z.string())
    .optional()
    .meta({
      section: "Reading data",
      value: "role=header",
      help: `a sheet's own heading for ${COLUMNS.join(", ")}`,
    }),
  layout: z
    .string()
    .refine(
      parseLayout,
      "must name each level, as in split/class/patient, from class, patient, split, fold, paired=NAME and any",
    )
    .optional()
    .meta({
      section: "Reading data",
      value: "levels",
      help: "what each level of a folder is, as split/class/patient; found by default",
    }),
  mapLabel: z.record(z.string(), z.string()).optional().meta({
    section: "Reading data",
    value: "from=to",
    help: "rename or merge a class; FROM= leaves it out",
  }),
  join: z.array(path).optional().meta({
    section: "Reading data",
    value: "sheet",
    help: "add another sheet's columns, by those that they share",
  }),
  root: path.optional().meta({
    section: "Reading data",
    value: "folder",
    help: "find a sheet's images anywhere below it, by path, name or id",
  }),
  oneHot: z.array(text).min(1, "must name a column").optional().meta({
    section: "Reading data",
    value: "a,b",
    help: "take the class from whichever of these columns holds 1",
  }),
  pairedWhen: z
    .record(text, z.string())
    .refine((condition) => Object.keys(condition).length === 1, "must name one column and its value")
    .optional()
    .meta({
      section: "Reading data",
      value: "column=value",
      help: "such a row is the paired image of the other row in its group",
    }),
  masks: path.optional().meta({
    section: "Reading data",
    value: "folder",
    help: "make a sample of each lesion in each image's mask",
  }),
  maskLabel: z.record(z.string(), z.string()).optional().meta({
    section: "Reading data",
    value: "colour=name",
    help: "the class of a mask's colour, as '#ff0000=adenoma'; no name leaves it out, and * keeps the image's own",
  }),
  groupFrom: path.refine(isPattern, "must be a regular expression, such as ^(\\d+)-").optional().meta({
    section: "Reading data",
    value: "regex",
    help: "take the group from what this captures of each file's name",
  }),
  independent: z.boolean().optional().meta({
    section: "Reading data",
    help: "each file is another patient's; by default, patients are found in columns, folders and names",
  }),
  resplit: z.boolean().optional().meta({
    section: "Reading data",
    help: "set aside the data's own split into train, validation and test",
  }),
  frameRate: z.number().positive("must be above 0").optional().meta({
    section: "Reading data",
    value: "n",
    help: "frames to take from each second of a video; 1 by default",
  }),
  bitDepth: z
    .literal([8, 9, 10, 11, 12, 13, 14, 15, 16, "auto"], "must be from 8 to 16, or auto")
    .optional()
    .meta({
      section: "Reading data",
      value: "bits",
      help: "how many bits of a 16-bit PNG or TIFF are used, or auto for each file's own; found by default",
    }),
  microns: scale.optional().meta({
    section: "Slides",
    value: "n",
    help: `µm a pixel of the tiles, or of pictures of single cells; ${DEFAULT_MICRONS} for slides, or else the model's own`,
  }),
  slideMicrons: scale.optional().meta({
    section: "Slides",
    value: "n",
    help: "µm a pixel of slides that do not state theirs; a slide_microns column gives each its own",
  }),
  /** A tile's side at `microns`. A model gives that of the pictures that it learnt from. */
  tileSize: z.int().positive().optional(),
});

export interface Reading extends z.infer<typeof readingSchema> {
  /**
   * Infers nothing: a folder's outermost level is its classes, only named groups count, and every video has a steady
   * rate. With `stills`, videos and DICOM files are passed over too. It is no option: a migration sets it, so that a
   * run goes on with the samples that it began with.
   */
  verbatim?: "all" | "stills";
  /** The digests of slides that proved damaged only as they were encoded. It is no option: a run or a study records it. */
  damagedSlides?: string[];
  /** How a model's own data was read. It is no option, and yields to each that is given. */
  learnt?: Pick<Reading, "columns" | "oneHot" | "pairedWhen" | "groupFrom"> & { bitDepth?: number | "auto" };
}

/** As a class in `maskLabel`, the image's own. */
export const OWN_CLASS = "*";

/** What a job needs of the samples, beside how the user says to read them. */
export interface ListOptions extends Reading {
  modalities: Modality[];
  /** For predicting: labels and groups may be missing, and DATA may name image files. */
  unlabelled?: boolean;
  /** For scoring: of data that brings its own split, only the most held-out part is wanted. */
  heldOutOnly?: boolean;
}

export function infers({ verbatim }: Reading): boolean {
  return !verbatim;
}

/** Whether the samples that have no group are searched for signs of their patients. */
export function findsPatients(options: ListOptions): boolean {
  return infers(options) && !options.groupFrom && !options.independent;
}

/** Whether a sheet or a folder has to give each sample its class. */
export function needsLabels({ unlabelled, maskLabel }: ListOptions): boolean {
  return !unlabelled && (!maskLabel || Object.values(maskLabel).includes(OWN_CLASS));
}
