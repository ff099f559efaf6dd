// From a study's out-of-fold predictions to its tables and curves.
import { distinct, groupBy } from "../collections.js";
import { bootstrapsOf, type Assessment, type Difference } from "../evaluate/assessment.js";
import { mean, meanCase, sum, type GroupedCase } from "../evaluate/cases.js";
import { curvesOf, type Curves } from "../evaluate/curves.js";
import { computeMetrics, type Metrics } from "../evaluate/metrics.js";
import { combineScores, type Scores } from "../evaluate/scores.js";

/** What a variant made of a sample, having trained on the other folds. Its classes are the study's. */
export interface OutOfFold extends GroupedCase {
  variant: string;
  /** Counts from 1, or is 0 for a sample that was kept back. */
  fold: number;
  /** Its place in the data set's samples. */
  sample: number;
  image: string;
}

export interface VariantResults {
  name: string;
  /** Over all folds together. */
  pooled: Assessment;
  /** By image. `folds[0]` is fold 1. */
  folds: Metrics[];
  /** The mean and the sample standard deviation over the folds. Null if a fold lacks the metric. */
  acrossFolds: Scores<{ mean: number; deviation: number } | null>;
  /** By image, over all folds together. */
  curves: Curves;
}

/** `variant` less `baseline`, paired by group. */
export interface Comparison {
  variant: string;
  baseline: string;
  byImage: Scores<Difference>;
  byGroup: Scores<Difference>;
}

export interface StudyResults {
  classes: string[];
  variants: VariantResults[];
  /** Each variant against each one before it. */
  comparisons: Comparison[];
}

/** Every variant must have predicted the same samples. Variants keep the order in which they first appear. */
export function studyResults(predictions: OutOfFold[], classes: string[]): StudyResults {
  const variants = [...groupBy(predictions, ({ variant }) => variant)].map(([name, cases]) => ({
    name,
    cases,
    ...bootstrapsOf(cases, classes),
  }));
  return {
    classes,
    variants: variants.map(({ name, cases, byImage, byGroup }) => {
      const folds = distinct(cases.map(({ fold }) => fold))
        .sort((a, b) => a - b)
        .map((fold) =>
          computeMetrics(
            cases.filter((each) => each.fold === fold),
            classes,
          ),
        );
      return {
        name,
        pooled: { ...byImage.estimates(), byGroup: byGroup.estimates() },
        folds,
        acrossFolds: combineScores(folds, spreadOf),
        curves: curvesOf(cases, classes),
      };
    }),
    comparisons: variants.flatMap((variant, place) =>
      variants.slice(0, place).map((baseline) => ({
        variant: variant.name,
        baseline: baseline.name,
        byImage: variant.byImage.minus(baseline.byImage),
        byGroup: variant.byGroup.minus(baseline.byGroup),
      })),
    ),
  };
}

/** One prediction for each variant and sample, with the mean of the probabilities that its models gave. */
export function meanOverModels(predictions: OutOfFold[]): OutOfFold[] {
  return [...groupBy(predictions, ({ variant, sample }) => `${sample} ${variant}`).values()].map(meanCase);
}

function spreadOf(values: (number | null)[]): { mean: number; deviation: number } | null {
  if (!values.every((value) => value !== null)) return null;
  const centre = mean(values);
  const squares = sum(values.map((value) => (value - centre) ** 2));
  return { mean: centre, deviation: Math.sqrt(squares / (values.length - 1)) };
}
