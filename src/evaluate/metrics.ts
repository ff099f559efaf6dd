import { quoted } from "../phrases.js";
import type { Case } from "./cases.js";
import { predictedClass } from "./decision.js";
import {
  CLASS_METRICS,
  combineScores,
  scorerOf,
  type ClassMetricName,
  type MetricName,
  type Scores,
} from "./scores.js";

/** Every metric, without intervals. docs/metrics.md defines them. */
export interface Metrics extends Scores<number | null> {
  samples: number;
  accuracy: number;
  majorityBaseline: number;
  balancedAccuracy: number;
  calibrationError: number;
  /** Mean cross-entropy. */
  loss: number;
  classes: string[];
  /** A row for each true class, and a column for each predicted one. */
  confusion: number[][];
  /** For each metric that is null, why. A mean over the classes is null if any class's value is. */
  undefinedBecause: Partial<Record<MetricName, string>>;
}

export function computeMetrics(cases: Case[], classes: string[]): Metrics {
  const scores = scorerOf(cases, classes.length)(new Float64Array(cases.length).fill(1));
  const confusion = classes.map(() => classes.map(() => 0));
  for (const each of cases) confusion[each.label][predictedClass(each)]++;
  const { accuracy, majorityBaseline, balancedAccuracy, calibrationError, loss } = scores;
  return {
    samples: cases.length,
    ...combineScores([scores], ([value]) => (Number.isNaN(value) ? null : value)),
    ...{ accuracy, majorityBaseline, balancedAccuracy, calibrationError, loss },
    classes,
    confusion,
    undefinedBecause: explainUndefined(scores, classes),
  };
}

function explainUndefined(scores: Scores<number>, classes: string[]): Metrics["undefinedBecause"] {
  const lacking = (name: ClassMetricName): string =>
    classes
      .filter((_, label) => Number.isNaN(scores.perClass[label][name]))
      .slice(0, 5)
      .map(quoted)
      .join(" or ");
  const absent =
    classes.length < 2
      ? "the model has only one class"
      : `the data has no sample of ${lacking("sensitivity")}`;
  const reasons: Record<ClassMetricName, string> = {
    sensitivity: absent,
    specificity: absent,
    precision: `the model never predicts ${lacking("precision")}`,
    npv: `the model always predicts ${lacking("npv")}`,
    f1: absent,
    auc: absent,
  };
  return Object.fromEntries(
    CLASS_METRICS.filter((name) => Number.isNaN(scores[name])).map((name) => [name, reasons[name]]),
  );
}
