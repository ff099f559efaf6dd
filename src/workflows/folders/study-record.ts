// What study.json holds.
import { z } from "zod";
import { formatUpTo, validated } from "../../models/io/json.js";
import { decisionSchema } from "../../evaluate/operating-point.js";
import { PRIMARY_METRICS } from "../../study/results.js";
import { parseRecipe, type Recipe } from "../../train/recipe.js";
import { sourceSchema } from "../steps/data.js";

export const STUDY_FORMAT = 1;

const MOST_FOLDER_LETTERS = 60;
/** What a study writes beside its variants, and the names that Windows keeps for devices. */
const RESERVED_FOLDER = /^(figures|tables|slurm|con|prn|aux|nul|(com|lpt)[\d¹²³])$/i;
const NOT_FOR_FOLDERS = /[^\p{L}\p{N}_+-]/gu;

const variantSchema = z.object({
  name: z.string(),
  /** A digest of the starting model. */
  start: z.string(),
  recipe: z.unknown(),
  /** It stays when the variant takes another name. A study that does not say has it from the name. */
  folder: z
    .string()
    .refine(
      (name) => name !== "" && !name.match(NOT_FOR_FOLDERS),
      "must be the name of a folder in the study",
    )
    .optional(),
  /** An anonymous report leaves such a name out. */
  namedAfterFile: z.boolean().optional(),
  /** The epochs that it had before it was given more, from the first. */
  extendedFrom: z.array(z.int().positive()).optional(),
});

const recordSchema = z.object({
  format: formatUpTo(STUDY_FORMAT),
  /** Where the data was last read from, as absolute paths. With `modalities`, it gives the same samples again. */
  source: sourceSchema,
  modalities: z.array(z.enum(["image", "paired"])),
  /** The data set's fingerprint. */
  data: z.string(),
  classes: z.array(z.string()),
  folds: z.int().min(2),
  /** The fraction held out, whose samples have the fold 0. */
  test: z.number().default(0),
  seeds: z.int().min(1).default(1),
  variants: z.array(variantSchema).min(1),
  /** In the data set's order. `image` is the one that is classified, and `hash` finds it in another order. */
  samples: z.array(
    z.object({
      image: z.string(),
      time: z.number().optional(),
      group: z.string(),
      label: z.string(),
      fold: z.int(),
      hash: z.string().optional(),
    }),
  ),
  /** The folder that held the study's when it recorded `source`, in case the two move together. */
  home: z.string().optional(),
  /** Neither changes the training, so either may change when the study is repeated. */
  decision: decisionSchema.optional(),
  primary: z.enum(PRIMARY_METRICS).optional(),
});

export interface RecordedVariant extends z.infer<typeof variantSchema> {
  recipe: Recipe;
  folder: string;
}

export interface StudyRecord extends z.infer<typeof recordSchema> {
  variants: RecordedVariant[];
}

export function decodeStudy(json: unknown, file: string): StudyRecord {
  const record = validated(recordSchema, json, file);
  const variants = record.variants.map((variant) => ({
    ...variant,
    recipe: parseRecipe(variant.recipe, file),
    folder: variant.folder ?? variant.name.replace(NOT_FOR_FOLDERS, "-"),
  }));
  return { ...record, variants };
}

/** A folder for a variant that every system allows, and that is none of `taken` even where case is ignored. */
export function freeFolder(name: string, taken: string[]): string {
  const letters = [...name.normalize().replace(NOT_FOR_FOLDERS, "-").replace(/^-+/, "")];
  const stem = letters.slice(0, MOST_FOLDER_LETTERS).join("") || "variant";
  const isFree = (folder: string): boolean =>
    !RESERVED_FOLDER.test(folder) && !taken.some((other) => other.toLowerCase() === folder.toLowerCase());
  let folder = stem;
  for (let number = 2; !isFree(folder); number++) folder = `${stem}-${number}`;
  return folder;
}
