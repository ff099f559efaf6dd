// A study's operating points. A fold's validation groups are few, so its threshold is chosen on what the other folds'
// models made of their own test samples. No label of the fold's own test samples is read.
import { HELD_OUT } from "../data/splits/folds.js";
import type { Sample } from "../data/dataset.js";
import {
  checkDecision,
  fitOperatingPoint,
  needsValidation,
  type DecisionOptions,
} from "../evaluate/operating-point.js";
import type { Decision } from "../models/stored.js";
import type { ScoredFold } from "./outcomes.js";

/** Refuses, before any training, what some fold's operating point could not be chosen on. Every sample has its fold. */
export function checkFoldDecisions(
  options: DecisionOptions,
  classes: string[],
  samples: Pick<Sample, "label" | "group" | "fold">[],
): void {
  for (const fold of new Set(samples.map(({ fold }) => fold))) {
    if (fold === HELD_OUT) continue;
    const others = samples.filter((sample) => sample.fold !== fold && sample.fold !== HELD_OUT);
    checkDecision(options, classes, others, "other folds");
  }
}

/** What a fold's run can fit by itself, before the other folds are done. */
export function ownPartOf(options: DecisionOptions = {}): DecisionOptions {
  return needsValidation(options) ? { positive: options.positive } : options;
}

/** Whether a fold has the whole of its operating point. */
export function isDecided({ decision }: ScoredFold, options: DecisionOptions = {}): boolean {
  return !needsValidation(options) || (decision?.threshold ?? decision?.abstainBelow) !== undefined;
}

/** A decision for each of one variant's folds with one seed. Their probabilities are calibrated already. */
export function decideFolds(folds: ScoredFold[], classes: string[], options: DecisionOptions): Decision[] {
  return folds.map((own) => {
    const others = folds.flatMap((each) =>
      each === own ? [] : each.predictions.filter(({ fold }) => fold !== HELD_OUT),
    );
    return { ...fitOperatingPoint(others, classes, options, own.decision), outOfFold: true };
  });
}
