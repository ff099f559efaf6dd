// The one figure that a result leads with, in the terminal, the JSON, the page and the report alike.
import type { Assessment } from "../evaluate/assessment.js";
import type { Bounded } from "../evaluate/seeds.js";
import type { MetricName } from "../evaluate/scores.js";
import { headlineOf, type VariantResults } from "../study/results.js";
import { headlineTitle } from "./verdicts.js";

export interface Headline extends Bounded {
  metric: MetricName;
  /** As tables name it, such as `sensitivity for “BCC”` or `mean AUC`. */
  title: string;
  /** Whether it is the mean of each fold's own score. Either way it counts images. */
  withinFolds: boolean;
}

/** One model's scores, or a variant's in a study. */
export type Result = Pick<VariantResults, "pooled"> & Partial<Pick<VariantResults, "folds" | "withinFolds">>;

/** A cross-validation leads with the mean within folds, since pooling ranks one model's outputs against another's. */
export function headline({ pooled, folds = [], withinFolds }: Result, metric: MetricName = "auc"): Headline {
  const byFold = folds.length > 1 && withinFolds;
  const { value, interval } = byFold ? headlineOf(byFold, metric, pooled) : pooledScore(pooled, metric);
  return { metric, title: headlineTitle(metric, pooled), withinFolds: Boolean(byFold), value, interval };
}

/** What a result leads with: its headline or, where some fold lacks a class and so the score, the pooled score. */
export function primaryResult(result: Result, metric?: MetricName): Headline {
  const first = headline(result, metric);
  return first.value === null ? headline({ pooled: result.pooled }, metric) : first;
}

function pooledScore(pooled: Assessment, metric: MetricName): Bounded {
  return {
    value: headlineOf(pooled, metric, pooled),
    // An earlier release's test.json has none.
    interval: pooled.intervals ? headlineOf(pooled.intervals, metric, pooled) : null,
  };
}
