// A run is its record: the recipe and the start in recipe.json, and the samples in samples.csv.
import { z } from "zod";
import type { Sample } from "../data/dataset.js";
import { digestOf } from "../data/images/prepare.js";
import { decodeSampleTable, matchRows, type SampleRow } from "../data/sample-table.js";
import { exposureOf, type Exposure } from "../evaluate/leaks.js";
import { decisionSchema } from "../evaluate/operating-point.js";
import { tuningSchema } from "../gpu/tuning-schema.js";
import { validated } from "../models/io/json.js";
import type { StoredModel } from "../models/stored.js";
import { parseRecipe } from "../train/named-recipes.js";
import { RECIPE_FORMAT, settingChanges, type Recipe } from "../train/recipe.js";
import { whereabouts } from "./source.js";

export const RECIPE_FILE = "recipe.json";
export const SAMPLES_FILE = "samples.csv";

/** Hashes with spaces between, which keeps a list to one line of its file. */
export const hashList = z.string().transform((list) => list.split(" ").filter(Boolean));
const seenSchema = z.object({ files: hashList, groups: hashList });

/** What recipe.json holds under `run`. The recipe's `format` covers it. */
export const runSchema = z.object({
  /** A digest of the starting model, so that it may move. */
  start: z.string(),
  ...whereabouts,
  adapter: z.string(),
  software: z.boolean(),
  kernels: tuningSchema,
  /** The software adapter that the run began on, if it has since moved to a GPU. */
  movedFrom: z.string().optional(),
  /** What the starting model had seen. It is copied here, since that model's run may be deleted. */
  inherited: z.object({ train: seenSchema, validation: seenSchema }),
  /** What is fitted once the training is over, so that a run that resumes need not be told again. */
  asked: decisionSchema.extend({ covariate: z.array(z.string()) }).optional(),
});

export type Asked = NonNullable<z.infer<typeof runSchema>["asked"]>;

export interface RunRecord extends z.infer<typeof runSchema> {
  recipe: Recipe;
}

/** A run as it was read. */
export interface StoredRun extends Omit<RunRecord, "inherited"> {
  /** The samples in the run's order, each with its split. Nothing if they are other data. */
  find(samples: Sample[]): Promise<Sample[] | undefined>;
  /** Whether the run has these samples in these very splits. */
  holds(samples: Sample[]): Promise<boolean>;
  /** What the run itself learnt from, if that can be known. */
  exposure(search: Search): Promise<Exposure | undefined>;
  inherited(search: Search): Promise<Exposure>;
}

/** How to work out what a record does not say. */
export interface Search {
  ownSamples(): Promise<Sample[] | undefined>;
  exposureOfStart(): Promise<Exposure>;
}

/** The folder that a record is read from. */
export interface RecordPlace {
  home: string;
  pathOf(name: string): string;
  read(name: string): Promise<Uint8Array>;
}

export async function readSampleTable(place: RecordPlace): Promise<SampleRow[]> {
  return decodeSampleTable(await place.read(SAMPLES_FILE), place.pathOf(SAMPLES_FILE));
}

export function encodeRun({ recipe, inherited, ...run }: RunRecord): object {
  const lines = ({ files, groups }: Exposure["train"]): object => ({
    files: files.join(" "),
    groups: groups.join(" "),
  });
  const seen = { train: lines(inherited.train), validation: lines(inherited.validation) };
  return { ...recipe, format: RECIPE_FORMAT, run: { ...run, inherited: seen } };
}

export function decodeRun(json: { run: unknown }, place: RecordPlace): StoredRun {
  const file = place.pathOf(RECIPE_FILE);
  const recipe = parseRecipe(json, file);
  const { inherited, ...run } = validated(runSchema, json.run, file);
  const find: StoredRun["find"] = async (samples) => matchRows(await readSampleTable(place), samples);
  return {
    recipe,
    ...run,
    find,
    holds: async (samples) => haveSameSplits(await find(samples), samples),
    exposure: async () => exposureOf(await readSampleTable(place)),
    inherited: () => Promise.resolve(inherited),
  };
}

/** Matching keeps each sample's `image`, and so that tells which sample became which. */
export function haveSameSplits(found: Sample[] | undefined, samples: Sample[]): boolean {
  const splits = new Map(samples.map(({ image, split }) => [image, split]));
  return found?.every(({ image, split }) => splits.get(image) === split) ?? false;
}

type Identity = Pick<RunRecord, "recipe" | "start"> & Partial<Pick<RunRecord, "kernels" | "source">>;

/** What must stay the same for a run to resume, apart from its samples. */
export function differencesBetween(there: Identity, here: Identity): string[] {
  const [before, now] = [there, here].map(({ recipe, kernels, source }) => ({
    ...recipe,
    // What counts is the precision that the run really uses.
    precision: here.kernels && kernels?.precision,
    core: here.kernels && kernels?.core,
    bitDepth: here.source && source?.bitDepth,
  }));
  return [
    ...settingChanges(before, now),
    ...(there.start === here.start ? [] : [`the starting model, ${String(there.recipe.init)}, was another`]),
  ];
}

export async function digestOfModel(start: StoredModel | undefined): Promise<string> {
  if (!start) return "none";
  const { interpolation, cropFraction, cropMode, mean, std } = start.preprocessing;
  const description = JSON.stringify([interpolation, cropFraction, cropMode, mean, std, start.classes]);
  const weights = [...start.weights.keys()].sort().map((name) => start.weights.get(name)!.values as BlobPart);
  return digestOf(new Uint8Array(await new Blob([description, ...weights]).arrayBuffer()));
}
