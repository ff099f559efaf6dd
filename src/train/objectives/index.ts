import { distinct } from "../../collections.js";
import { attentionAlignment } from "./class-attention.js";
import { classification } from "./classification.js";
import { fullAlignment, globalAlignment } from "./cross-modal.js";
import { customObjective, type CustomObjective } from "./custom.js";
import { distillation } from "./distillation.js";
import { domainAlignment } from "./domain-alignment.js";
import type { Objective } from "./objective.js";

/** By the name that a recipe's `alignment` gives. New ones go last, so that logs keep their order. */
export const OBJECTIVES: Record<string, Objective> = {
  none: classification,
  global: globalAlignment,
  full: fullAlignment,
  attention: attentionAlignment,
  teacher: domainAlignment,
  distill: distillation,
};

export function objectiveOf({
  alignment,
  objective,
}: {
  alignment: string;
  objective?: CustomObjective;
}): Objective {
  return objective ? customObjective(objective) : OBJECTIVES[alignment];
}

/** A value for each loss term. One that a run lacks is absent, or 0 if it is one of `ALWAYS_LOGGED`. */
export type Losses = Record<string, number>;

/** The terms of every objective. */
export const LOSS_NAMES: readonly string[] = distinct(
  Object.values(OBJECTIVES).flatMap(({ terms }) => terms),
);

/** Programs that read logs count on these. */
export const ALWAYS_LOGGED: readonly string[] = fullAlignment.terms;

/** The term that every objective has, and that the validation loss compares with. */
export const CLASSIFICATION_LOSS: string = classification.terms[0];

export function sumLosses(all: Losses[], weights?: number[]): Losses {
  const sumOf = (name: string): number =>
    all.reduce((sum, losses, index) => sum + (losses[name] ?? 0) * (weights?.[index] ?? 1), 0);
  const names = distinct([...ALWAYS_LOGGED, ...all.flatMap((losses) => Object.keys(losses))]);
  return Object.fromEntries(names.map((name) => [name, sumOf(name)]));
}
