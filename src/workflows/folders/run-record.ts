// What a run's recipe.json holds, and what must stay the same for that run to resume.
import { z } from "zod";
import type { Sample } from "../../data/dataset.js";
import { digestOf } from "../../data/images/prepare.js";
import { hashSplits, lineageSchema, type Lineage } from "../../evaluate/lineage.js";
import type { Device } from "../../gpu/device.js";
import { validated } from "../../models/io/json.js";
import type { StoredModel } from "../../models/stored.js";
import type { Plan } from "../../train/plan.js";
import { parseRecipe, type Recipe } from "../../train/recipe.js";
import { tuningSchema } from "../../gpu/tuning-schema.js";
import { sourceSchema, type DataSource } from "../steps/data.js";
import type { Platform } from "../platform.js";

/** What recipe.json holds under `run`. The recipe's `format` covers it. */
const runSchema = z.object({
  /** Digests of the samples and of the starting model, so that either may move. */
  data: z.string(),
  start: z.string(),
  /** A digest of which samples are in which split. */
  splits: z.string().optional(),
  /** Where the data was last read from, as absolute paths, for a later report. */
  source: sourceSchema.optional(),
  adapter: z.string(),
  kernels: tuningSchema,
  software: z.boolean().optional(),
  /** The software adapter that the run began on, if it has since moved to a card. */
  movedFrom: z.string().optional(),
  /** The epochs that it was planned for before its study gave it more, from the first. */
  extendedFrom: z.array(z.int().positive()).optional(),
  /** The folder that held the run's when it recorded `source`, in case the two move together. */
  home: z.string().optional(),
  /** What each split held, and then the same of each run that the starting weights came through. */
  lineage: lineageSchema.min(1).optional(),
});

export interface RunRecord extends z.infer<typeof runSchema> {
  recipe: Recipe;
}

export async function recordOf(
  plan: Plan,
  device: Device,
  source: DataSource,
  { home, ancestry = [] }: { home?: string; ancestry?: Lineage } = {},
): Promise<RunRecord> {
  return {
    recipe: plan.recipe,
    data: plan.dataset.fingerprint,
    start: await digestOfModel(plan.start),
    splits: await digestOfSplits(plan),
    source,
    adapter: device.adapter.name,
    kernels: device.tuning,
    software: device.adapter.software,
    home,
    lineage: [await hashSplits(plan.splits), ...ancestry],
  };
}

/** The folder above, so that two runs side by side have the same record. */
export function homeOf({ paths }: Pick<Platform, "paths">, folder: string): string {
  return paths.dirname(paths.resolve(folder));
}

export function encodeRecord({ recipe, ...run }: RunRecord): object {
  return { ...recipe, run };
}

export function decodeRecord(json: { run: unknown }, file: string): RunRecord {
  return { recipe: parseRecipe(json, file), ...validated(runSchema, json.run, file) };
}

export function differencesBetween(there: RunRecord, here: RunRecord): string[] {
  const settingsOf = ({ recipe, kernels }: RunRecord): Record<string, unknown> => ({
    ...recipe,
    init: undefined,
    core: kernels.core,
    precision: kernels.precision,
  });
  const [before, now] = [settingsOf(there), settingsOf(here)];
  const differences = Object.keys({ ...before, ...now })
    .map((field) => [field, ...[before, now].map((settings) => JSON.stringify(settings[field]) ?? "not set")])
    .filter(([, was, is]) => was !== is)
    .map(([field, was, is]) => `${field} was ${was}, and is now ${is}`);
  if (there.data !== here.data)
    differences.push("the data has other images, labels, groups or boxes, or another order");
  if (there.start !== here.start)
    differences.push(`the starting model, ${String(there.recipe.init)}, was another`);
  // A change above may move the splits too, and is then the cause to name.
  if (differences.length === 0 && there.splits && there.splits !== here.splits)
    differences.push("other samples are held out of training");
  return differences;
}

export async function digestOfModel(start: StoredModel | undefined): Promise<string> {
  if (!start) return "none";
  const { interpolation, cropFraction, cropMode, mean, std } = start.preprocessing;
  const description = JSON.stringify([interpolation, cropFraction, cropMode, mean, std, start.classes]);
  const weights = [...start.weights.keys()].sort().map((name) => start.weights.get(name)!.values as BlobPart);
  return digestOf(new Uint8Array(await new Blob([description, ...weights]).arrayBuffer()));
}

export function digestOfSplits({
  dataset,
  splits,
}: {
  dataset: { samples: Sample[] };
  splits: Plan["splits"];
}): Promise<string> {
  const indices = new Map(dataset.samples.map((sample, index) => [sample, index]));
  const indicesOf = (samples: Sample[]): unknown => samples.map((sample) => indices.get(sample));
  return digestOf(
    new TextEncoder().encode(JSON.stringify([splits.train, splits.validation, splits.test].map(indicesOf))),
  );
}
