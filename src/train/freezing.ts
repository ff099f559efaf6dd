// What a recipe's `freeze` holds still. A number of blocks freezes those, and the stem before them.
import { outlinesOf } from "../models/layout.js";
import type { Architecture } from "../models/stored.js";
import { adapterParameters } from "../nn/adapters.js";
import type { Parameter } from "../nn/ops.js";
import type { Design } from "./design.js";
import { objectiveOf } from "./objectives/index.js";

export function frozenTest({ architecture, recipe }: Design): (name: string) => boolean {
  const freeze = recipe.lora > 0 ? "backbone" : recipe.freeze;
  if (freeze === "none") return () => false;
  const [{ parameters }] = outlinesOf(architecture);
  return (name) => parameters.has(name) && (freeze === "backbone" || parameters.get(name)!.block <= freeze);
}

/** With `lora`, the attention's layers get adapters in each block that `freeze` leaves free, and no weight of the backbone trains. */
export function adaptersOf(design: Design): [string, Parameter][] {
  const { architecture, recipe } = design;
  if (recipe.lora === 0) return [];
  const isFrozen = frozenTest({ ...design, recipe: { ...recipe, lora: 0 } });
  return [...outlinesOf(architecture)[0].parameters]
    .filter(([name]) => /\.attn\.(qkv|proj)\.weight$/.test(name) && !isFrozen(name))
    .flatMap(([name, weight]) => adapterParameters(name, weight, recipe.lora));
}

/** How many leading blocks neither train nor have adapters. */
export function frozenBlocksOf({ freeze }: Design["recipe"]): number {
  return freeze === "backbone" ? Infinity : freeze === "none" ? 0 : freeze;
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
