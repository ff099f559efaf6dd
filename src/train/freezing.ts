// What a recipe's `freeze` holds still. A number of blocks freezes those, and the stem before them.
import { outlinesOf } from "../models/layout.js";
import type { Architecture } from "../models/stored.js";
import type { Design } from "./design.js";
import { objectiveOf } from "./objectives/index.js";

export function frozenTest({ architecture, recipe: { freeze } }: Design): (name: string) => boolean {
  if (freeze === "none") return () => false;
  const [{ parameters }] = outlinesOf(architecture);
  return (name) => parameters.has(name) && (freeze === "backbone" || parameters.get(name)!.block <= freeze);
}

/** How many blocks the model's longest backbone has. */
export function blockCountOf(architecture: Architecture): number {
  const [{ parameters }] = outlinesOf(architecture);
  return Math.max(...[...parameters.values()].map(({ block }) => block).filter(Number.isFinite));
}

/** Whether a batch norm trains. */
export function normalisesBatches(design: Design): boolean {
  const isFrozen = frozenTest(design);
  const names = outlinesOf(design.architecture).flatMap(({ parameters }) => [...parameters.keys()]);
  return names.some((name) => name.endsWith(".running_mean") && !isFrozen(name));
}

/** What keeps a batch from running in micro-batches, if anything does. */
export function needsWholeBatch(design: Design): string | undefined {
  if (normalisesBatches(design)) return "this model's batch norm";
  if (objectiveOf(design.recipe).adversary) return "the discriminator's step";
}

/** Whether each epoch would get the same features from the backbone, and would need nothing else of it. */
export function hasFixedFeatures({ recipe }: Pick<Design, "recipe">): boolean {
  const { needsPairs, needsTokens } = objectiveOf(recipe);
  return recipe.freeze === "backbone" && recipe.augment !== "crop" && !needsPairs && !needsTokens;
}
