// What earlier releases' pages kept in the browser.
import type { Sample } from "../../data/dataset.js";
import { InputError } from "../../errors.js";
import type { Tuning } from "../../gpu/tuning.js";
import type { Recipe } from "../../train/recipe.js";
import { releasedRecipe } from "./run.js";
import { fingerprintOf } from "./samples.js";

/** The first page kept one run, with each of these parts under a key of its own. */
export const FIRST_PAGE_KEYS = ["record", "start", "log", "checkpoint", "model"] as const;

export interface FirstPageRecord {
  format: number;
  recipe: unknown;
  /** The synthetic pairs have none. */
  path?: string;
  fingerprint: string;
  summary: string;
  notes: string[];
}

export function recipeOfFirstPage({ format, recipe }: FirstPageRecord): Recipe {
  if (format === 1) return releasedRecipe(recipe, undefined, "The saved run");
  throw new InputError(`A run saved in this browser has format ${format}, which this page cannot read.`);
}

/** What that record did not say. Its synthetic pairs were the same pictures as today's, but in no files. */
interface Completion {
  paths: string[];
  start: string;
  adapter: string;
  kernels: Tuning;
  syntheticSamples(): Promise<Sample[]>;
}

/** The recipe.json that the same release's command line would have written for that run. */
export async function runOfFirstPage(record: FirstPageRecord, completion: Completion): Promise<object> {
  const { paths, start, adapter, kernels } = completion;
  const data = record.path ? record.fingerprint : await fingerprintOf(await completion.syntheticSamples());
  return {
    ...(record.recipe as object),
    format: 1,
    run: { data, start, source: { paths }, adapter, kernels },
  };
}

/** The page of commit 0408ddb had an option, `stillsOnly`, which the run's own record still holds. */
export function withoutRetiredOptions<Choice extends object | undefined>(choice: Choice): Choice {
  if (!choice) return choice;
  const { stillsOnly, ...others } = choice as { stillsOnly?: boolean };
  return others as Choice;
}
