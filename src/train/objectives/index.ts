import { distinct } from "../../collections.js";
import { classification } from "./classification.js";
import { fullAlignment, globalAlignment } from "./cross-modal.js";
import type { Objective } from "./objective.js";

/** By the name that a recipe's `alignment` gives. New ones go last, so that logs keep their order. */
export const OBJECTIVES: Record<string, Objective> = {
  none: classification,
  global: globalAlignment,
  full: fullAlignment,
};

export function objectiveOf({ alignment }: { alignment: string }): Objective {
  return OBJECTIVES[alignment];
}

/** A value for each loss term. One that a run lacks is 0, or absent if the run is older than the term. */
export type Losses = Record<string, number>;

/** The terms of every objective. */
export const LOSS_NAMES: readonly string[] = distinct(
  Object.values(OBJECTIVES).flatMap(({ terms }) => terms),
);

/** The term that every objective has, and that the validation loss compares with. */
export const CLASSIFICATION_LOSS: string = classification.terms[0];

export function sumLosses(all: Losses[], weights?: number[]): Losses {
  const sumOf = (name: string): number =>
    all.reduce((sum, losses, index) => sum + (losses[name] ?? 0) * (weights?.[index] ?? 1), 0);
  return Object.fromEntries(LOSS_NAMES.map((name) => [name, sumOf(name)]));
}
