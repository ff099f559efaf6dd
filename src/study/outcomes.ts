// From what each run made of its test samples, to the study's predictions and results.
import { groupBy } from "../collections.js";
import { HELD_OUT } from "../data/splits/folds.js";
import { ruleOf } from "../evaluate/decision.js";
import { meanDecision } from "../evaluate/operating-point.js";
import type { Decision } from "../models/stored.js";
import type { ReaderComparison } from "./readers/comparison.js";
import { meanOverModels, studyResults, type OutOfFold, type StudyResults } from "./results.js";
import type { Study } from "./study.js";
import type { Task } from "./tasks.js";

/** What one run made of its test samples. */
export interface ScoredFold {
  task: Task;
  predictions: OutOfFold[];
  decision?: Decision;
}

export interface Outcome {
  /** Variant by variant, seed by seed, and then in the sample table's order. */
  predictions: OutOfFold[];
  results: StudyResults;
  /** Where the user named columns of doctors' answers or clinical scores. */
  readers?: ReaderComparison;
}

export interface StudyOutcome extends Outcome {
  /** Of the samples held out, by each variant's models together. */
  test?: Outcome;
}

export function studyOutcome({ variants, classes, primary }: Study, folds: ScoredFold[]): StudyOutcome {
  const decisionOf = (some: ScoredFold[]): Decision | undefined =>
    meanDecision(some.map(({ decision }) => decision));
  const decisions = new Map(
    variants.map(({ name }, at) => [name, decisionOf(folds.filter(({ task }) => task.variant === at))]),
  );
  const outcomeOf = (predictions: OutOfFold[]): Outcome => ({
    predictions,
    results: studyResults(predictions, classes, { primary, decisions }),
  });
  // A variant's folds with one seed are a cross-validation of their own, and one model for the samples held out.
  const rounds = [...groupBy(folds, ({ task }) => `${task.variant} ${task.repeat}`).values()];
  const predictionsOf = (round: ScoredFold[], heldOut: boolean): OutOfFold[] =>
    round.flatMap(({ predictions }) => predictions.filter(({ fold }) => (fold === HELD_OUT) === heldOut));
  const heldOut = rounds.flatMap((round) => {
    const rule = ruleOf({ classes, decision: decisionOf(round) });
    return meanOverModels(predictionsOf(round, true)).map((each) => ({ ...each, rule }));
  });
  return {
    ...outcomeOf(rounds.flatMap((round) => predictionsOf(round, false).sort((a, b) => a.sample - b.sample))),
    test: heldOut.length > 0 ? outcomeOf(heldOut) : undefined,
  };
}
