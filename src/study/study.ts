// What a study is: variants, each trained with every seed on every fold of one sample table.
import { distinct } from "../collections.js";
import type { Modality, Sample } from "../data/dataset.js";
import { InputError, option } from "../errors.js";
import type { DecisionOptions } from "../evaluate/operating-point.js";
import { listed } from "../phrases.js";
import { objectiveOf } from "../train/objectives/index.js";
import type { Recipe } from "../train/recipe.js";
import type { PrimaryMetric } from "./results.js";

const MOST_FOLDER_LETTERS = 60;
/** What a study writes beside its variants, and the names that Windows keeps for devices. */
const RESERVED_FOLDER = /^(figures|tables|slurm|features|con|prn|aux|nul|(com|lpt)[\d¹²³])$/i;
export const NOT_FOR_FOLDERS: RegExp = /[^\p{L}\p{N}_+-]/gu;

export interface Variant {
  name: string;
  /** Holds its runs. It stays when the variant takes another name. */
  folder: string;
  recipe: Recipe;
  /** A digest of the starting model. */
  start: string;
  /** An anonymous report leaves such a name out. */
  namedAfterFile?: boolean;
}

export interface Study {
  /** The images that every variant reads. */
  modalities: Modality[];
  classes: string[];
  folds: number;
  /** The fraction held out, whose samples have the fold 0. */
  test: number;
  seeds: number;
  variants: Variant[];
  /** Variants that longer ones have replaced. Their runs stay, and count again if their epochs are asked for. */
  shorter: Variant[];
  /** The recipe of a variant that names none. */
  defaultRecipe: string;
  /** Neither changes the training, so either may change when the study is repeated. */
  decision?: DecisionOptions;
  /** The columns of clinical values, and a digest of those. Changing them trains no network again either. */
  covariates?: { columns: string[]; digest: string };
  primary?: PrimaryMetric;
  /** What its report leaves out. Later reports do too, unless they are told otherwise. */
  anonymous?: boolean;
  images?: boolean;
  /** Whether each run is repeated on shares of its training groups. */
  learningCurve?: boolean;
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

/** One seed draws the folds, and pairs the variants' runs. */
export function sharedSeed(recipes: Recipe[]): number {
  const seeds = distinct(recipes.map(({ seed }) => seed));
  if (seeds.length === 1) return seeds[0];
  throw new InputError(
    `The variants' recipes have the seeds ${listed(seeds.map(String))}, and a study draws its folds from one. Pass ${option("seed", seeds[0])}.`,
  );
}

/** Refuses a variant that needs paired images which the samples lack. `entry` is how the user wrote it. */
export function checkPairs(entry: string, recipe: Recipe, namesObjective: boolean, samples: Sample[]): void {
  const [variant, lone] = [option("compare", entry), samples.filter(({ paired }) => !paired)];
  // An objective with no pairs to align would train the same model again under another name.
  if (namesObjective && objectiveOf(recipe).needsPairs && lone.length === samples.length) {
    throw new InputError(
      `${variant} aligns paired images, and the data has none. Add a "paired" column, or compare architectures.`,
    );
  }
  if (recipe.modality === "paired" && lone.length > 0) {
    throw new InputError(
      `${variant} classifies the paired images, and ${lone[0].origin} has none. All variants need the same samples, so leave out those with no pair.`,
    );
  }
}
