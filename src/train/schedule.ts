// The learning rate at each step.
import type { Recipe } from "./recipe.js";

/** How much of the full rate is left. `epoch` is whole, and `elapsed` counts the epoch's steps so far too. */
const DECAYS: Record<Recipe["schedule"], (recipe: Recipe, epoch: number, elapsed: number) => number> = {
  constant: () => 1,
  cosine: ({ epochs }, epoch) => 0.01 + (0.99 * (1 + Math.cos((Math.PI * epoch) / epochs))) / 2,
  "one-cycle": ({ epochs, warmupEpochs }, _, elapsed) =>
    elapsed <= warmupEpochs
      ? 1
      : (1 + Math.cos((Math.PI * (elapsed - warmupEpochs)) / (epochs - warmupEpochs))) / 2,
};

/** The schedule's rate, under a linear warm-up. */
export function learningRateAt(recipe: Recipe, epoch: number, step: number, stepsPerEpoch: number): number {
  const epochs = recipe.extendedFrom?.find((length) => epoch < length) ?? recipe.epochs;
  const decay = DECAYS[recipe.schedule]({ ...recipe, epochs }, epoch, epoch + step / stepsPerEpoch);
  const warmth = (epoch * stepsPerEpoch + step + 1) / (recipe.warmupEpochs * stepsPerEpoch);
  return recipe.lr * decay * Math.min(1, warmth);
}
