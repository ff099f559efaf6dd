// A finished study's predictions under merged classes or another operating point. Nothing is trained or stored.
import { groupBy } from "../collections.js";
import type { ClassMerge } from "../evaluate/class-merge.js";
import { ruleOf } from "../evaluate/decision.js";
import {
  changedOptions,
  fitOperatingPoint,
  needsValidation,
  type DecisionOptions,
} from "../evaluate/operating-point.js";
import { decideFolds } from "./decisions.js";
import type { ScoredFold } from "./outcomes.js";
import { roundOf } from "./tasks.js";

export interface Rescoring extends DecisionOptions {
  merge?: ClassMerge;
}

/** In the same order. `own` are the study's classes. */
export function rescored<Fold extends ScoredFold>(
  folds: Fold[],
  own: string[],
  { merge, ...given }: Rescoring,
): Fold[] {
  const classes = merge?.classes ?? own;
  const merged = folds.map((fold) => ({
    ...fold,
    ...(merge && {
      predictions: merge.cases(fold.predictions, own),
      decision: merge.decision(fold.decision),
    }),
  }));
  for (const round of groupBy(merged, ({ task }) => roundOf(task)).values()) {
    const options = changedOptions({ classes, decision: round[0].decision }, given);
    const fitted = options && needsValidation(options) ? decideFolds(round, classes, options) : undefined;
    for (const [at, fold] of round.entries()) {
      if (options) fold.decision = fitted?.[at] ?? fitOperatingPoint([], classes, options, fold.decision);
      const rule = ruleOf({ classes, decision: fold.decision });
      fold.predictions = fold.predictions.map((each) => ({ ...each, rule }));
    }
  }
  return merged;
}
