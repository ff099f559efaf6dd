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
  /** Of the fold's training groups. It is 1 but in the runs of a learning curve. */
  share: number;
}

export const CURVE_SHARES: number[] = [0.25, 0.5];

/**
 * Tasks go variant by variant, so that one decoding of the images serves all of a variant's runs. Those of the learning
 * curves come last, so that asking for curves changes no other task's number.
 */
export function tasksOf(
  study: Pick<Study, "folds" | "seeds" | "learningCurve"> & { variants: unknown[] },
): Task[] {
  const upTo = (length: number): number[] => Array.from({ length }, (_, at) => at);
  const runsAt = (shares: number[]): Omit<Task, "number">[] =>
    study.variants.flatMap((_, variant) =>
      shares.flatMap((share) =>
        upTo(study.seeds).flatMap((repeat) =>
          upTo(study.folds).map((at) => ({ variant, repeat, fold: at + 1, share })),
        ),
      ),
    );
  return [...runsAt([1]), ...runsAt(study.learningCurve ? CURVE_SHARES : [])].map((run, at) => ({
    number: at + 1,
    ...run,
  }));
}

/** A key that the tasks of one cross-validation share: they differ only in their fold. */
export function roundOf({ variant, repeat, share }: Task): string {
  return `${variant} ${repeat} ${share}`;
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
      // A pooling head makes its choices by inner folds, so it can learn from every case that is left.
      { ...design, recipe: { ...design.recipe, test: 0, ...(design.recipe.pool && { validation: 0 }) } },
      { ...dataset, samples, warnings: [] },
    );
  } catch (cause) {
    if (!(cause instanceof InputError) || dataset.classes.length < 2) throw cause;
    throw new InputError(`With fold ${fold} set aside for the test: ${cause.message}`, { cause });
  }
}
