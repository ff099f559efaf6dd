// A run of format 1.
import { z } from "zod";
import type { Sample } from "../../data/dataset.js";
import { matchByKey, rowOf, withSplits } from "../../data/sample-table.js";
import { splitSamples } from "../../data/splits/splits.js";
import { InputError } from "../../errors.js";
import { exposureOf, joinExposures, type Exposure } from "../../evaluate/leaks.js";
import { tuningSchema } from "../../gpu/tuning-schema.js";
import { DEFAULT_ATTENTION, DEFAULT_TILES, type Tuning } from "../../gpu/tuning.js";
import { validated } from "../../models/io/json.js";
import { dataNeeds } from "../../train/design.js";
import { parseRecipe } from "../../train/named-recipes.js";
import type { Recipe } from "../../train/recipe.js";
import { hashList, haveSameSplits, RECIPE_FILE, type RecordPlace, type StoredRun } from "../run-record.js";
import {
  asRead,
  digestOfSplits,
  fingerprintOf,
  hashesOf,
  releasedWhereabouts,
  verbatimSource,
} from "./samples.js";

const SPLITS = ["train", "validation", "test"] as const;
const splitSchema = z.object({ samples: hashList, images: hashList, groups: hashList });
const splitsSchema = z.object({ train: splitSchema, validation: splitSchema, test: splitSchema });

/** No release had Winograd's convolutions. The first had no tiles for convolutions, and its others no longer fit a GPU. */
export const releasedTuning: z.ZodType<Tuning> = z
  .looseObject({ tiles: z.looseObject({}) })
  .transform((recorded): unknown => {
    const tiles = { ...DEFAULT_TILES, wide: recorded.tiles.wide };
    const refitted = !recorded.convolutionTiles && {
      tiles,
      convolutionTiles: tiles,
      attention: DEFAULT_ATTENTION,
    };
    return { winograd: false, ...recorded, ...refitted };
  })
  .pipe(tuningSchema);

const runSchema = z.object({
  data: z.string(),
  start: z.string(),
  splits: z.string().optional(),
  ...releasedWhereabouts,
  adapter: z.string(),
  kernels: releasedTuning,
  software: z.boolean().optional(),
  movedFrom: z.string().optional(),
  extendedFrom: z.array(z.int().positive()).optional(),
  /** What each split held, and then the same of each run that the starting weights came through. */
  lineage: z.array(splitsSchema).min(1).optional(),
});

type Released = z.infer<typeof runSchema>;
type Samples = Pick<StoredRun, "find" | "holds" | "exposure" | "inherited">;

export function runOfFormat1(json: { run: unknown }, place: RecordPlace): StoredRun {
  const file = place.pathOf(RECIPE_FILE);
  const run = validated(runSchema, json.run, file);
  const { start, adapter, kernels, movedFrom, extendedFrom, lineage } = run;
  const recipe = releasedRecipe(json, extendedFrom, file);
  return {
    recipe,
    start,
    source: verbatimSource(run),
    home: run.home ?? place.home,
    adapter,
    // Only a software adapter chose the wide core by itself.
    software: run.software ?? kernels.core === "wide",
    kernels,
    movedFrom,
    ...(lineage ? byHashes(lineage, recipe) : byFingerprint(run, recipe, place)),
  };
}

/** The fields that it lacks have the values that cpc-trans gives them. No release calibrated a model unasked. */
export function releasedRecipe(json: unknown, extendedFrom: number[] | undefined, file: string): Recipe {
  return parseRecipe(
    { base: "cpc-trans", ...(json as object), calibrate: false, ...(extendedFrom && { extendedFrom }) },
    file,
  );
}

function byHashes([own, ...ancestors]: NonNullable<Released["lineage"]>, recipe: Recipe): Samples {
  const exposure = ({ train, validation }: typeof own): Exposure => ({
    train: { files: train.images, groups: train.groups },
    validation: { files: validation.images, groups: validation.groups },
  });
  const rows = SPLITS.flatMap((split) => own[split].samples.map((key) => ({ key, split })));
  const find: Samples["find"] = async (samples) => {
    const { modalities } = dataNeeds(recipe);
    // A study's run read the images that any variant needed.
    const found =
      matchByKey(rows, samples, await hashesOf(samples)) ??
      matchByKey(rows, samples, await hashesOf(asRead(samples, modalities)));
    // The hashes were sorted, and the run took its samples in the data's order.
    const places = new Map(samples.map(({ image }, at) => [image, at]));
    return found?.sort((a, b) => places.get(a.image)! - places.get(b.image)!);
  };
  return {
    find,
    holds: async (samples) => haveSameSplits(await find(samples), samples),
    exposure: () => Promise.resolve(exposure(own)),
    inherited: () => Promise.resolve(joinExposures(ancestors.map(exposure))),
  };
}

/** Its splits are drawn again from the recipe's seed, and what it has seen is known only from its data. */
function byFingerprint(run: Released, recipe: Recipe, place: RecordPlace): Samples {
  const holds = async (samples: Sample[]): Promise<boolean> =>
    !run.splits || run.splits === (await digestOfSplits(samples));
  return {
    holds,
    async find(samples) {
      if ((await fingerprintOf(samples)) !== run.data) return undefined;
      const found = withSplits(samples, splitSamples(samples, recipe));
      if (await holds(found)) return found;
      throw new InputError(
        `The groups that ${place.pathOf("")} held out cannot be drawn again, as when it was one run of a study. Give other labelled data to score it on.`,
      );
    },
    async exposure(search) {
      const samples = await search.ownSamples();
      return samples && exposureOf(samples.map(rowOf));
    },
    inherited: (search) => search.exposureOfStart(),
  };
}
