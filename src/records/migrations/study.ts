// A study of format 1. It gave its runs more epochs in place, so one may have been stopped with some still short.
import { z } from "zod";
import type { Sample } from "../../data/dataset.js";
import { matchByKey } from "../../data/sample-table.js";
import { decodeJson, validated } from "../../models/io/json.js";
import { NOT_FOR_FOLDERS } from "../../study/study.js";
import type { Recipe } from "../../train/recipe.js";
import { RECIPE_FILE, type RecordPlace } from "../run-record.js";
import { decodeStudyRecord, FOLD_FILE, STUDY_FILE, type StoredStudy } from "../study-record.js";
import { releasedRecipe } from "./run.js";
import { asRead, fingerprintOf, hashesOf, releasedWhereabouts, verbatimSource } from "./samples.js";

const studySchema = z.looseObject({
  ...releasedWhereabouts,
  data: z.string(),
  test: z.number().default(0),
  seeds: z.int().default(1),
  variants: z.array(
    z.looseObject({ name: z.string(), recipe: z.unknown(), extendedFrom: z.array(z.int()).optional() }),
  ),
  samples: z.array(
    z.object({
      image: z.string(),
      group: z.string(),
      label: z.string(),
      fold: z.int(),
      hash: z.string().optional(),
    }),
  ),
});

export function studyOfFormat1(json: unknown, place: RecordPlace): StoredStudy {
  const file = place.pathOf(STUDY_FILE);
  const study = validated(studySchema, json, file);
  const variants = study.variants.map(({ recipe, extendedFrom, ...variant }) => ({
    folder: variant.name.replace(NOT_FOR_FOLDERS, "-"),
    ...variant,
    recipe: releasedRecipe(recipe, extendedFrom, file),
  }));
  const source = verbatimSource(study);
  const record = decodeStudyRecord(
    { home: place.home, ...study, source, variants, shorter: [], defaultRecipe: "cpc-trans" },
    file,
  );
  const find = async (samples: Sample[]): Promise<Sample[] | undefined> => {
    const read = asRead(samples, record.modalities);
    if ((await fingerprintOf(read)) === study.data)
      return samples.map((sample, at) => ({ ...sample, fold: study.samples[at].fold }));
    const keyed = study.samples.map(({ hash = "", fold }) => ({ key: hash, fold }));
    return matchByKey(keyed, samples, await hashesOf(read));
  };
  const rows = study.samples.map(({ image, group, label, fold }) => ({
    name: image,
    hashes: {},
    group,
    label,
    fold,
  }));
  return { ...record, rows, find };
}

/** Whether a fold's predictions are of its run before that was given more epochs. */
export function isOutgrownFold(json: unknown, { extendedFrom, epochs }: Recipe): boolean {
  const fold = json as { format?: number; epochs?: number } | null;
  return extendedFrom !== undefined && fold?.format === 1 && fold.epochs !== epochs;
}

export interface WritablePlace extends RecordPlace {
  exists(name: string): boolean | Promise<boolean>;
  write(name: string, content: Uint8Array | string): Promise<void>;
}

/** Gives a run that is still short the length of its variant, having copied its model and predictions aside. */
export async function lengthenRun(run: WritablePlace, { extendedFrom, epochs }: Recipe): Promise<void> {
  if (!extendedFrom || !(await run.exists(RECIPE_FILE))) return;
  const json = decodeJson(await run.read(RECIPE_FILE), run.pathOf(RECIPE_FILE)) as {
    epochs: number;
    run: object;
  };
  if (json.epochs >= epochs) return;
  for (const name of ["model/config.json", "model/model.safetensors", FOLD_FILE]) {
    if (await run.exists(name))
      await run.write(`epochs-${json.epochs}/${name.replace("model/", "")}`, await run.read(name));
  }
  await run.write(
    RECIPE_FILE,
    JSON.stringify({ ...json, epochs, run: { ...json.run, extendedFrom } }, null, 2),
  );
}
