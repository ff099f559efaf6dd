// A study is a run for each variant, seed and fold. All of them get the same folds.
import type { Dataset, Modality } from "../data/dataset.js";
import { HELD_OUT } from "../data/splits/folds.js";
import { InputError } from "../errors.js";
import { dataNeeds, type Design } from "../train/design.js";
import { planRun, type Plan } from "../train/plan.js";
import type { Recipe } from "../train/recipe.js";
import type { Study } from "./study.js";

/** One of a study's runs. Tasks and folds count from 1. */
export interface Task {
  number: number;
  /** Its place among the variants. */
  variant: number;
  /** Its place among the seeds. */
  repeat: number;
  fold: number;
}

/** Tasks go variant by variant, so that one decoding of the images serves all of a variant's runs. */
export function taskOf(number: number, { folds, seeds }: { folds: number; seeds: number }): Task {
  const round = Math.floor((number - 1) / folds);
  return {
    number,
    variant: Math.floor(round / seeds),
    repeat: round % seeds,
    fold: ((number - 1) % folds) + 1,
  };
}

export function tasksOf(study: Study): Task[] {
  return Array.from({ length: study.variants.length * study.seeds * study.folds }, (_, at) =>
    taskOf(at + 1, study),
  );
}

/** The seeds count up from the recipe's, and wrap at 32 bits. */
export function seedOf({ seed }: Recipe, repeat: number): number {
  return (seed + repeat) >>> 0;
}

/** Every variant reads these, needed or not: copies among them merge groups, and so move the folds. */
export function modalitiesOf(designs: Design[], earlier: Modality[] = []): Modality[] {
  const needed = [...earlier, ...designs.flatMap(({ recipe }) => dataNeeds(recipe).modalities)];
  return (["image", "paired"] as const).filter((modality) => needed.includes(modality));
}

/** Whether the run for `fold` predicts a sample of the fold `own`, and so must not learn from it. */
export function isTestedIn(fold: number, own: number): boolean {
  return own === fold || own === HELD_OUT;
}

/** Tests on one fold, and draws the validation groups from the others. Every sample must have its fold. */
export function planFold(design: Design, dataset: Dataset, fold: number): Plan {
  const samples = dataset.samples.map((sample) => ({
    ...sample,
    split: isTestedIn(fold, sample.fold!) ? ("test" as const) : undefined,
  }));
  try {
    return planRun(
      { ...design, recipe: { ...design.recipe, test: 0 } },
      { ...dataset, samples, warnings: [] },
    );
  } catch (cause) {
    if (!(cause instanceof InputError) || dataset.classes.length < 2) throw cause;
    throw new InputError(`With fold ${fold} set aside for the test: ${cause.message}`, { cause });
  }
}
