// What a study stores: study.json, its sample table with the folds, and each run's predictions.json.
import { z } from "zod";
import type { Sample } from "../data/dataset.js";
import { matchRows, type SampleRow } from "../data/sample-table.js";
import { decisionSchema } from "../evaluate/operating-point.js";
import { formatUpTo, validated } from "../models/io/json.js";
import { storedDecisionSchema } from "../models/io/timm-config.js";
import { PRIMARY_METRICS } from "../study/results.js";
import { NOT_FOR_FOLDERS, type Study, type Variant } from "../study/study.js";
import { parseRecipe } from "../train/named-recipes.js";
import { readSampleTable, type RecordPlace } from "./run-record.js";
import { whereabouts, type DataSource } from "./source.js";

export const STUDY_FORMAT = 2;
export const STUDY_FILE = "study.json";
/** A study's run is finished once it has this. */
export const FOLD_FILE = "predictions.json";

const variantSchema = z.object({
  name: z.string(),
  folder: z
    .string()
    .refine(
      (name) => name !== "" && !name.match(NOT_FOR_FOLDERS),
      "must be the name of a folder in the study",
    ),
  start: z.string(),
  recipe: z.unknown(),
  namedAfterFile: z.boolean().optional(),
});

/** src/study/study.ts explains the fields. */
const studySchema = z.object({
  format: formatUpTo(STUDY_FORMAT),
  ...whereabouts,
  modalities: z.array(z.enum(["image", "paired"])),
  classes: z.array(z.string()),
  folds: z.int().min(2),
  test: z.number(),
  seeds: z.int().min(1),
  variants: z.array(variantSchema).min(1),
  shorter: z.array(variantSchema),
  defaultRecipe: z.string(),
  decision: decisionSchema.optional(),
  covariates: z.object({ columns: z.array(z.string()).min(1), digest: z.string() }).optional(),
  primary: z.enum(PRIMARY_METRICS).optional(),
  anonymous: z.boolean().optional(),
  images: z.boolean().optional(),
  learningCurve: z.boolean().optional(),
});

export interface StudyRecord extends Study {
  source: DataSource;
  home: string;
}

/** A study as it was read. */
export interface StoredStudy extends StudyRecord {
  rows: SampleRow[];
  /** The samples in the study's order, each with its fold. Nothing if they are other data. */
  find(samples: Sample[]): Promise<Sample[] | undefined>;
}

export function encodeStudy(record: StudyRecord): object {
  return studySchema.parse({ ...record, format: STUDY_FORMAT });
}

export function decodeStudyRecord(json: unknown, file: string): StudyRecord {
  const { format, ...record } = validated(studySchema, json, file);
  const [variants, shorter] = [record.variants, record.shorter].map((list): Variant[] =>
    list.map((variant) => ({ ...variant, recipe: parseRecipe(variant.recipe, file) })),
  );
  return { ...record, variants, shorter };
}

export async function decodeStudy(json: unknown, place: RecordPlace): Promise<StoredStudy> {
  const record = decodeStudyRecord(json, place.pathOf(STUDY_FILE));
  return withRows(record, await readSampleTable(place));
}

export function withRows(record: StudyRecord, rows: SampleRow[]): StoredStudy {
  return { ...record, rows, find: (samples) => Promise.resolve(matchRows(rows, samples)) };
}

const DAMAGED =
  "does not fit this study. Delete the file, and repeat the study command to score that fold again.";

const answersSchema = z.object({
  /** A row for each of the fold's samples, in the order of the study's classes. */
  probabilities: z.array(z.array(z.number(DAMAGED), DAMAGED), DAMAGED),
  decision: storedDecisionSchema.optional(),
});

export type FoldAnswers = z.infer<typeof answersSchema>;

const foldSchema = z.object({
  format: formatUpTo(STUDY_FORMAT),
  /** Places in the sample table. */
  samples: z.array(z.int(DAMAGED), DAMAGED),
  ...answersSchema.shape,
  /** The operating point that was asked for. */
  options: decisionSchema.optional(),
  /** With clinical values: their digest, and the answers from the images alone and from the values alone. */
  covariates: z.string().optional(),
  alone: z.object({ images: answersSchema, values: answersSchema }).optional(),
  /** In a run of a learning curve. */
  trainedOn: z.object({ groups: z.int(), of: z.int() }).optional(),
});

export type FoldRecord = z.infer<typeof foldSchema>;

/** Refuses a file that is not of these samples and so many classes. */
export function decodeFold(json: unknown, file: string, samples: number[], classes: number): FoldRecord {
  const fits = (fold: FoldRecord): boolean =>
    [fold, ...Object.values(fold.alone ?? {})].every(
      ({ probabilities }) =>
        probabilities.length === samples.length && probabilities.every(({ length }) => length === classes),
    );
  const schema = foldSchema
    .refine((fold) => fold.samples.join() === samples.join(), { error: DAMAGED, path: ["samples"] })
    .refine(fits, { error: DAMAGED, path: ["probabilities"] });
  return validated(schema, json, file);
}
