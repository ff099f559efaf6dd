// From a study's out-of-fold predictions to its tables and curves.
import { distinct, groupBy } from "../collections.js";
import type { Assessment } from "../evaluate/assessment.js";
import { deviation, mean, meanCase } from "../evaluate/cases.js";
import { curvesOf, type Curves } from "../evaluate/curves.js";
import type { Difference } from "../evaluate/intervals.js";
import { estimateScores } from "../evaluate/jackknife.js";
import { computeMetrics, type Metrics } from "../evaluate/metrics.js";
import { combineScores, scorerOf, type MetricName, type Scorer, type Scores } from "../evaluate/scores.js";
import {
  assessOverSeeds,
  differencesOverSeeds,
  meanMetrics,
  scoresOverSeeds,
  splitBySeed,
  type Bounded,
  type SeededCase,
} from "../evaluate/seeds.js";
import type { Decision } from "../models/stored.js";

/** The metrics by which variants may be ranked. */
export const PRIMARY_METRICS = [
  "auc",
  "accuracy",
  "balancedAccuracy",
  "sensitivity",
  "specificity",
  "f1",
] as const;

export type PrimaryMetric = (typeof PRIMARY_METRICS)[number];

/** What a variant made of a sample, having trained on the other folds. Its classes are the study's. */
export interface OutOfFold extends SeededCase {
  variant: string;
  /** Counts from 1, or is 0 for a sample that was held out. */
  fold: number;
  /** Its place in the data set's samples. */
  sample: number;
  image: string;
  /** When a film's frame appears, in seconds from the first. */
  time?: number;
}

/** With several seeds, each score is the mean of theirs. */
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
  /** The mean over the folds again, with its interval. It never ranks one model's outputs against another's. */
  withinFolds: Scores<Bounded>;
  /** With several seeds, that mean for each of them, and then the mean and the deviation of those. */
  bySeed?: Scores<number | null>[];
  acrossSeeds?: VariantResults["acrossFolds"];
}

/** `variant` less `baseline`, paired by group and by seed. */
export interface Comparison {
  variant: string;
  baseline: string;
  byImage: Scores<Difference>;
  byGroup: Scores<Difference>;
  /** By image, of the means over the folds. */
  withinFolds: Scores<Difference>;
}

export interface StudyResults {
  classes: string[];
  variants: VariantResults[];
  /** Each variant against each one before it. */
  comparisons: Comparison[];
  primary: PrimaryMetric;
  /** The variants, best first, by the primary metric's mean over the folds. */
  ranking: string[];
  /** Absent if there is only one. */
  seeds?: number[];
  /** What one sample is, for the words around these results. An image, unless it says. */
  unit?: "image" | "case";
}

export interface ResultOptions {
  primary?: PrimaryMetric;
  /** By variant. For several folds, the mean of theirs. */
  decisions?: Map<string, Decision | undefined>;
}

/** Every variant must have predicted the same samples with the same seeds. Variants keep their order. */
export function studyResults(
  predictions: OutOfFold[],
  classes: string[],
  { primary = "auc", decisions }: ResultOptions = {},
): StudyResults {
  const seeds = distinct(predictions.flatMap(({ seed }) => seed ?? []));
  const scored = [...groupBy(predictions, ({ variant }) => variant)].map(([name, cases]) => {
    const folds = [...groupBy(cases, ({ fold }) => fold)]
      .sort(([a], [b]) => a - b)
      .map(([, members]) => meanMetrics(splitBySeed(members).map((own) => computeMetrics(own, classes))));
    const pooled = assessOverSeeds(cases, classes, decisions?.get(name));
    const withinFolds =
      folds.length > 1
        ? splitBySeed(cases).map((own) => estimateScores(own, classes.length, meanOverFolds(own, classes)))
        : pooled.byImage;
    return { name, cases, folds, ...pooled, withinFolds };
  });
  const variants = scored.map(({ name, cases, folds, assessment, withinFolds }): VariantResults => {
    const bySeed = withinFolds.map((scores) =>
      combineScores([scores], ([{ value }]) => (Number.isNaN(value) ? null : value)),
    );
    return {
      name,
      pooled: assessment,
      folds,
      acrossFolds: combineScores(folds, spreadOf),
      curves: curvesOf(cases, classes),
      withinFolds: scoresOverSeeds(withinFolds),
      ...(seeds.length > 1 && { bySeed, acrossSeeds: combineScores(bySeed, spreadOf) }),
    };
  });
  const merit = ({ withinFolds, pooled }: VariantResults): number =>
    headlineOf(withinFolds, primary, pooled).value ?? headlineOf(pooled, primary, pooled) ?? -1;
  return {
    classes,
    variants,
    comparisons: scored.flatMap((variant, index) =>
      scored.slice(0, index).map((baseline) => ({
        variant: variant.name,
        baseline: baseline.name,
        byImage: differencesOverSeeds(variant.byImage, baseline.byImage),
        byGroup: differencesOverSeeds(variant.byGroup, baseline.byGroup),
        withinFolds: differencesOverSeeds(variant.withinFolds, baseline.withinFolds),
      })),
    ),
    primary,
    ranking: [...variants].sort((a, b) => merit(b) - merit(a)).map(({ name }) => name),
    ...(seeds.length > 1 && { seeds }),
  };
}

/** A metric as papers quote it: that of the positive class if there is one, and else the mean over the classes. */
export function headlineOf<Value>(
  scores: Scores<Value>,
  metric: MetricName,
  { classes, operatingPoint }: Pick<Assessment, "classes" | "operatingPoint">,
): Value {
  const positive: Partial<Record<MetricName, Value>> | undefined =
    operatingPoint && scores.perClass[classes.indexOf(operatingPoint.positive)];
  return positive && metric in positive ? (positive[metric] as Value) : scores[metric];
}

/**
 * Leaving a group out may leave its fold with none of a class. That fold then drops out of the mean, since one
 * undefined replicate would cost the whole jackknife, and with it the pairing of every difference.
 */
export function meanOverFolds(cases: OutOfFold[], classes: string[]): Scorer {
  const scorers = [...groupBy(cases.keys(), (at) => cases[at].fold).values()].map((members): Scorer => {
    const score = scorerOf(
      members.map((at) => cases[at]),
      classes.length,
    );
    return (weights) => score(Float64Array.from(members, (at) => weights[at]));
  });
  const ones = new Float64Array(cases.length).fill(1);
  const ofAll = combineScores(
    scorers.map((score) => score(ones)),
    mean,
  );
  return (weights) =>
    combineScores([ofAll, ...scorers.map((score) => score(weights))], ([whole, ...folds]) =>
      Number.isNaN(whole) ? NaN : mean(folds.filter((value) => !Number.isNaN(value))),
    );
}

/** One prediction for each variant and sample, with the mean of the probabilities that its models gave. */
export function meanOverModels(predictions: OutOfFold[]): OutOfFold[] {
  return [...groupBy(predictions, ({ variant, sample }) => `${sample} ${variant}`).values()].map(meanCase);
}

function spreadOf(values: (number | null)[]): { mean: number; deviation: number } | null {
  if (!values.every((value) => value !== null)) return null;
  return { mean: mean(values), deviation: deviation(values) };
}
