// The report's tables for a spreadsheet: a row for each value, as fractions and unrounded.
import { stringify } from "csv-stringify/browser/esm/sync";
import { mostLikely } from "../evaluate/cases.js";
import { CLASS_METRICS, METRICS, type Scores } from "../evaluate/scores.js";
import { LOSS_NAMES } from "../train/objectives/index.js";
import type { OutOfFold, StudyResults } from "../study/results.js";
import type { Findings, Scored, Variant } from "./findings.js";
import { estimatesOf } from "./score-tables.js";

type Row = (string | number | null | undefined)[];

const LEVELS = [
  ["byImage", "image"],
  ["byGroup", "group"],
] as const;

/** By name. A table that this report lacks is undefined. */
export function csvTables({ variants, scored, basis }: Findings): Record<string, string | undefined> {
  const { results, test } = scored ?? {};
  return {
    metrics: results && metrics(results),
    folds: scored && basis.kind === "folds" ? folds(scored) : undefined,
    differences: results && differences(results),
    "test-metrics": test && metrics(test),
    "test-differences": test && differences(test),
    confusion: scored && confusion(scored),
    mistakes: scored && mistakes(scored),
    training: training(variants),
  };
}

/** Text is quoted as well as defused, since some spreadsheets would split it at a semicolon. */
function csv(header: string, rows: Row[]): string {
  return `\ufeff${header}\n${stringify(rows, { escape_formulas: true, quoted_string: true })}`;
}

/** Every value beside its class, which is empty for an overall one, and its metric. */
function flatten<Value>(scores: Scores<Value>, classes: string[]): [string | null, string, Value][] {
  return [
    ...METRICS.map((metric): [null, string, Value] => [null, metric, scores[metric]]),
    ...scores.perClass.flatMap((each, label) =>
      CLASS_METRICS.map((metric): [string, string, Value] => [classes[label], metric, each[metric]]),
    ),
  ];
}

function metrics({ variants, classes }: StudyResults): string {
  const rows = variants.flatMap((variant) =>
    LEVELS.flatMap(([level, by]) => {
      const estimates = estimatesOf(variant, level);
      const intervals = flatten(estimates.intervals, classes);
      return flatten(estimates, classes).map((row, at) => [
        variant.name,
        by,
        ...row,
        ...ends(intervals[at][2]),
      ]);
    }),
  );
  return csv("variant,by,class,metric,value,low,high", rows);
}

function folds({ results: { variants, classes } }: Scored): string {
  const rows = variants.flatMap(({ name, folds }) =>
    folds.flatMap((fold, at) => flatten(fold, classes).map((row) => [name, at + 1, fold.samples, ...row])),
  );
  return csv("variant,fold,samples,class,metric,value", rows);
}

function differences({ comparisons, classes }: StudyResults): string | undefined {
  if (comparisons.length === 0) return undefined;
  const rows = comparisons.flatMap((comparison) =>
    LEVELS.flatMap(([level, by]) =>
      flatten(comparison[level], classes).map(([name, metric, { value, interval, separated }]) => [
        ...[comparison.variant, comparison.baseline, by, name, metric],
        ...[value, ...ends(interval), String(separated)],
      ]),
    ),
  );
  return csv("variant,baseline,by,class,metric,difference,low,high,separated", rows);
}

function confusion({ results: { variants, classes } }: Scored): string {
  const rows = variants.flatMap(({ name, pooled }) =>
    pooled.confusion.flatMap((row, label) =>
      row.map((count, at) => [name, classes[label], classes[at], count]),
    ),
  );
  return csv("variant,label,predicted,count", rows);
}

function mistakes({ predictions, results: { classes, variants } }: Scored): string {
  const rows = variants
    .flatMap(({ name }) => mistakesAmong(predictions.filter(({ variant }) => variant === name)))
    .map(({ variant, fold, image, group, label, probabilities }) => {
      const predicted = mostLikely(probabilities);
      return [variant, fold, image, group, classes[label], classes[predicted], probabilities[predicted]];
    });
  return csv("variant,fold,image,group,label,predicted,probability", rows);
}

/** The most confident first. */
export function mistakesAmong(predictions: OutOfFold[]): OutOfFold[] {
  const confidence = ({ probabilities }: OutOfFold): number => probabilities[mostLikely(probabilities)];
  return predictions
    .filter(({ label, probabilities }) => mostLikely(probabilities) !== label)
    .sort((a, b) => confidence(b) - confidence(a));
}

function training(variants: Variant[]): string {
  const rows = variants.flatMap(({ name, runs }) =>
    runs.flatMap(({ log, keptEpoch }, at) =>
      log.map(({ epoch, lr, losses, validation }) => [
        ...[name, at + 1, epoch, String(epoch === keptEpoch), lr],
        ...LOSS_NAMES.map((term) => losses[term] ?? 0),
        ...[validation?.loss, validation?.accuracy, validation?.auc],
      ]),
    ),
  );
  const terms = LOSS_NAMES.map((term) => `loss_${term}`).join();
  return csv(`variant,fold,epoch,kept,lr,${terms},validation_loss,validation_accuracy,validation_auc`, rows);
}

function ends(interval: number[] | null): Row {
  return interval ?? [null, null];
}
