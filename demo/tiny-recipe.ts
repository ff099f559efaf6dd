import { RECIPES } from "../src/train/named-recipes.js";
import type { Recipe } from "../src/train/recipe.js";

/** Small enough to watch it learn with no GPU. */
export const TINY: Recipe = {
  ...RECIPES.get("small")!,
  architecture: { name: "vit_tiny_patch16_224", patchSize: 4, width: 32, depth: 2, heads: 2, mlpWidth: 64 },
  imageSize: 32,
  lr: 2e-3,
  epochs: 10,
  batch: 16,
};
