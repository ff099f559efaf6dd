// What study.json holds, and what must stay the same for that study to go on.
import { z } from "zod";
import { formatUpTo, validated } from "../../models/io/json.js";
import { decisionSchema } from "../../evaluate/operating-point.js";
import { PRIMARY_METRICS } from "../../study/results.js";
import { parseRecipe, type Recipe } from "../../train/recipe.js";
import { sourceSchema } from "../steps/data.js";

export const STUDY_FORMAT = 1;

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
  /** `start` is a digest of the starting model. */
  variants: z.array(z.object({ name: z.string(), start: z.string(), recipe: z.unknown() })).min(1),
  /** In the data set's order. `image` is the one that is classified, and `hash` finds it in another order. */
  samples: z.array(
    z.object({
      image: z.string(),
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

export interface StudyRecord extends z.infer<typeof recordSchema> {
  variants: { name: string; start: string; recipe: Recipe }[];
}

export function decodeStudy(json: unknown, file: string): StudyRecord {
  const record = validated(recordSchema, json, file);
  return {
    ...record,
    variants: record.variants.map((variant) => ({ ...variant, recipe: parseRecipe(variant.recipe, file) })),
  };
}

export function studyDifferences(there: StudyRecord, here: StudyRecord): string[] {
  const changed = (what: string, was: unknown, is: unknown): string[] => {
    const [before, now] = [was, is].map((value) => JSON.stringify(value) ?? "not set");
    return before === now ? [] : [`${what} was ${before}, and is now ${now}`];
  };
  const namesOf = ({ variants }: StudyRecord): string => variants.map(({ name }) => name).join();
  const variants = changed("the list of variants", namesOf(there), namesOf(here));
  if (variants.length > 0) return variants;

  const differences = [
    ...changed("folds", there.folds, here.folds),
    ...changed("test", there.test, here.test),
  ];
  for (const [index, before] of there.variants.entries()) {
    const now = here.variants[index];
    const fields = Object.keys({ ...before.recipe, ...now.recipe }) as (keyof Recipe)[];
    // A starting model may move, so it is known by its weights.
    for (const field of fields.filter((name) => name !== "init"))
      differences.push(...changed(field, before.recipe[field], now.recipe[field]));
    if (before.start !== now.start)
      differences.push(`the starting model, ${String(before.recipe.init)}, was another`);
  }
  if (there.data !== here.data)
    differences.push("the data has other images, labels, groups or boxes, or another order");
  // A change above may move the folds too, and is then the cause to name.
  if (differences.length === 0 && there.samples.some(({ fold }, at) => fold !== here.samples[at]?.fold))
    differences.push("the samples are in other folds");
  return [...new Set(differences)];
}
