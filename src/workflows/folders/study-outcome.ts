// A finished study, and the files that give its results.
import { stringify } from "csv-stringify/browser/esm/sync";
import { mostLikely } from "../../evaluate/cases.js";
import type { OutOfFold, StudyResults, VariantResults } from "../../study/results.js";
import { STUDY_FORMAT, type StudyRecord } from "./study-record.js";

export interface Outcome {
  /** Variant by variant, and then in the data set's order. */
  predictions: OutOfFold[];
  results: StudyResults;
}

export interface FinishedStudy extends Outcome {
  record: StudyRecord;
  /** Variant by variant. Each `path` is a run's folder, with its recipe.json, log.jsonl and model. */
  runs: { variant: string; fold: number; path: string }[];
  /** Of the samples held out, by each variant's models together. */
  test?: Outcome;
}

export function predictionsFile({ predictions, results: { classes } }: Outcome): string {
  const header = ["variant", "fold", "image", "group", "label", "predicted"];
  const rows = predictions.map(({ variant, fold, image, group, label, probabilities }) => [
    ...[variant, fold, image, group, classes[label], classes[mostLikely(probabilities)]],
    ...probabilities,
  ]);
  return stringify([[...header, ...classes.map((name) => `p_${name}`)], ...rows], { escape_formulas: true });
}

/** What a study's metrics.json holds. */
export interface StudyMetrics extends Omit<StudyResults, "variants"> {
  format: number;
  variants: Omit<VariantResults, "curves">[];
  test?: { variants: Pick<VariantResults, "name" | "pooled">[]; comparisons: StudyResults["comparisons"] };
}

/** The curves are left to the report, since they follow from the predictions. */
export function metricsFile({ results, test }: FinishedStudy): StudyMetrics {
  return {
    format: STUDY_FORMAT,
    ...results,
    variants: results.variants.map(({ curves, ...variant }) => variant),
    ...(test && {
      test: {
        variants: test.results.variants.map(({ name, pooled }) => ({ name, pooled })),
        comparisons: test.results.comparisons,
      },
    }),
  };
}
