// What --freeze holds still. A number of blocks freezes those, and the embeddings or the stem before them.
import { membersOf } from "../models/cnn/members.js";
import type { Architecture } from "../models/stored.js";
import type { Design } from "./design.js";

export function frozenTest({ architecture, recipe: { freeze } }: Design): (name: string) => boolean {
  if (freeze === "none") return () => false;
  const blocks = freeze === "backbone" ? Infinity : freeze;
  if (architecture.family !== "vit") {
    const names = membersOf(architecture).flatMap(({ prefix, tensors }) =>
      [...tensors].filter(([, { block }]) => block <= blocks).map(([name]) => prefix + name),
    );
    const frozen = new Set(names);
    return (name) => frozen.has(name);
  }
  return (name) => {
    if (/^(head|sam)\./.test(name)) return false;
    if (name.startsWith("norm.")) return freeze === "backbone";
    return Number(/^blocks\.(\d+)\./.exec(name)?.[1] ?? -1) < blocks;
  };
}

/** Of the longest backbone. */
export function blockCountOf(architecture: Architecture): number {
  if (architecture.family === "vit") return architecture.depth;
  return Math.max(...membersOf(architecture).map(({ blocks }) => blocks));
}

/** Whether a batch norm trains, so that a batch must run whole. */
export function normalisesBatches({ architecture, recipe }: Design): boolean {
  return architecture.name === "hybrid" || (architecture.family !== "vit" && recipe.freeze !== "backbone");
}

/** Whether each epoch would get the same features from the backbones. */
export function hasFixedFeatures({ architecture, recipe }: Design): boolean {
  return architecture.family !== "vit" && recipe.freeze === "backbone" && recipe.augment !== "crop";
}
