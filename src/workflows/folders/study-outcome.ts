// A finished study, and the files that give its results.
import { stringify } from "csv-stringify/browser/esm/sync";
import { isSure, NOT_SURE, predictedClass } from "../../evaluate/decision.js";
import type { StoredStudy } from "../../records/study-record.js";
import type { Decision } from "../../models/stored.js";
import { headline, primaryResult, type Headline } from "../../report/headline.js";
import type { StudyOutcome } from "../../study/outcomes.js";
import type { LearningCurve } from "../../study/learning-curve.js";
import type { ReaderComparison } from "../../study/readers/comparison.js";
import type { OutOfFold, StudyResults, VariantResults } from "../../study/results.js";

/** Of metrics.json, whose keys have only ever been added to. */
const METRICS_FORMAT = 1;

export interface FinishedStudy extends StudyOutcome {
  record: StoredStudy;
  /** In the order of the tasks. Each `path` is a run's folder, with its recipe.json, log.jsonl and model. */
  runs: { variant: string; fold: number; seed?: number; path: string }[];
  /** For each row of the results, those of its runs. */
  decisions: (Decision | undefined)[][];
  learningCurves?: LearningCurve[];
}

/** `first` are the columns before the image's. A model that may abstain adds its `answer`, several seeds theirs, and films `time`. */
export function predictionsFile(
  predictions: OutOfFold[],
  classes: string[],
  first: ("variant" | "fold")[] = ["variant", "fold"],
): string {
  const abstains = predictions.some(({ rule }) => rule?.abstainBelow !== undefined);
  const seeded = predictions.some(({ seed }) => seed !== undefined);
  const timed = predictions.some(({ time }) => time !== undefined);
  const header = [...first, "image", "group", "label", "predicted", ...classes.map((name) => `p_${name}`)];
  const rows = predictions.map((each) => {
    const predicted = classes[predictedClass(each)];
    return [
      ...first.map((column) => each[column]),
      ...[each.image, each.group, classes[each.label], predicted, ...each.probabilities],
      ...(abstains ? [isSure(each) ? predicted : NOT_SURE] : []),
      ...(seeded ? [each.seed] : []),
      ...(timed ? [each.time] : []),
    ];
  });
  if (abstains) header.push("answer");
  if (seeded) header.push("seed");
  if (timed) header.push("time");
  return stringify([header, ...rows], { escape_formulas: true });
}

/** What a study's metrics.json holds. */
export interface StudyMetrics extends Omit<StudyResults, "variants"> {
  format: number;
  variants: (Omit<VariantResults, "curves"> & { headline: Headline })[];
  test?: {
    variants: (Pick<VariantResults, "name" | "pooled"> & { headline: Headline })[];
    comparisons: StudyResults["comparisons"];
    readers?: ReaderComparison;
  };
  readers?: ReaderComparison;
  learningCurves?: LearningCurve[];
}

/** The curves are left to the report, since they follow from the predictions. */
export function metricsFile({ results, test, readers, learningCurves }: FinishedStudy): StudyMetrics {
  const { classes, variants, comparisons, primary, ranking, seeds } = results;
  return {
    format: METRICS_FORMAT,
    classes,
    variants: variants.map(({ curves, ...variant }) => ({
      ...variant,
      headline: primaryResult(variant, primary),
    })),
    comparisons,
    ...(test && {
      test: {
        variants: test.results.variants.map(({ name, pooled }) => ({
          name,
          pooled,
          headline: headline({ pooled }, primary),
        })),
        comparisons: test.results.comparisons,
        ...(test.readers && { readers: test.readers }),
      },
    }),
    primary,
    ranking,
    ...(seeds && { seeds }),
    ...(readers && { readers }),
    ...(learningCurves && { learningCurves }),
  };
}
