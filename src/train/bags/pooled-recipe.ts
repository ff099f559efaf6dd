// What `pool` means for the rest of a recipe. The encoder is frozen and sees each item once, so only a head trains.
import { InputError, option } from "../../errors.js";
import type { Recipe } from "../recipe.js";

/** These have no other value that would work. */
const FIXED = {
  freeze: "backbone",
  lora: 0,
  modality: "image",
  objective: undefined,
  alignment: "none",
  augment: "none",
  jitter: [],
  optimizer: "adamw",
  schedule: "cosine",
  momentum: 0.9,
  clip: 0,
  patience: 0,
  warmupEpochs: 0,
  labelSmoothing: 0,
} satisfies Partial<Recipe>;

/** What a recipe takes on when it is given a `pool`. The rate and the decay are the attention head's. */
export const POOLED_SETTINGS: Partial<Recipe> = {
  ...FIXED,
  epochs: 10,
  lr: 2e-3,
  autoLr: false,
  weightDecay: 0.1,
  wholeImage: true,
  // An encoder that does not train cannot adapt to pictures whose colours were changed.
  standardise: false,
  // Predictions are made in f32, and can then use the features that training kept.
  precision: "f32",
};

export function checkPooledRecipe(recipe: Recipe): void {
  for (const [name, fixed] of Object.entries(FIXED)) {
    if (JSON.stringify(recipe[name as keyof typeof FIXED]) === JSON.stringify(fixed)) continue;
    throw new InputError(
      `${option(name)} does not apply to cases, where a small head learns from a frozen encoder's features. Leave it out.`,
    );
  }
}
