// The report's tables for a spreadsheet: a row for each value, as fractions and unrounded.
import { stringify } from "csv-stringify/browser/esm/sync";
import type { Estimates } from "../evaluate/assessment.js";
import { CALIBRATION_METRICS } from "../evaluate/calibration.js";
import { predictedClass } from "../evaluate/decision.js";
import { CLASS_METRICS, METRICS, type Scores } from "../evaluate/scores.js";
import type { OutOfFold, StudyResults, VariantResults } from "../study/results.js";
import { ALWAYS_LOGGED } from "../train/objectives/index.js";
import { claimChecklist } from "./claim.js";
import { dataCounts } from "./data-table.js";
import type { Findings, Scored, Variant } from "./findings.js";
import { estimatesOf } from "./score-tables.js";
import { LATER_TERMS, TABLE_COLUMNS, type TableName } from "./files.js";
import { setsOf, type NamedSet } from "./scored-sets.js";
import { titledFindings, trainedVariants } from "./titles.js";

type Row = (string | number | null | undefined)[];

const LEVELS = [
  ["byImage", "image"],
  ["byGroup", "group"],
] as const;

/** By name. A table that this report lacks is undefined. */
export function csvTables(findings: Findings): Record<TableName, string | undefined> {
  const { scored, basis, external } = findings;
  const [results, test, sets] = [scored?.results, scored?.test?.results, setsOf(findings)];
  const counts = dataCounts(findings).map(({ split, label, images, groups }) => [
    split,
    label,
    images,
    groups,
  ]);
  const claim = claimChecklist(titledFindings(findings)).map(({ number, topic, answer }) => [
    number,
    topic,
    answer,
  ]);
  return {
    metrics: results && metrics(results),
    folds: scored && basis.kind === "folds" ? folds(scored) : undefined,
    seeds: results && seeds(results),
    differences: results && differences(results),
    "test-metrics": test && metrics(test),
    "test-differences": test && differences(test),
    confusion: results && confusion(results),
    mistakes: scored && mistakes(sets),
    training: training(trainedVariants(findings)),
    "within-folds": results && basis.kind === "folds" ? withinFolds(results) : undefined,
    "external-metrics": external && metrics(external.results),
    "external-confusion": external && confusion(external.results),
    "operating-point": operatingPoints(sets),
    calibration: calibration(sets),
    coverage: overSets(sets, TABLE_COLUMNS.coverage, ({ curves }) =>
      curves.coverage.map(({ coverage, accuracy }) => [coverage, accuracy]),
    ),
    subgroups: subgroups(sets),
    "subgroup-differences": subgroupDifferences(sets),
    readers: readers(sets),
    agreement: agreement(sets),
    "learning-curve": scored && learningCurve(scored),
    data: csv(TABLE_COLUMNS.data, counts),
    claim: csv(TABLE_COLUMNS.claim, claim),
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

function metrics({ variants }: StudyResults): string {
  const rows = variants.flatMap((variant) =>
    LEVELS.flatMap(([level, by]) =>
      withIntervals(estimatesOf(variant, level)).map((row) => [variant.name, by, ...row]),
    ),
  );
  return csv(TABLE_COLUMNS.metrics, rows);
}

function folds({ results: { variants, classes } }: Scored): string {
  const rows = variants.flatMap(({ name, folds }) =>
    folds.flatMap((fold, at) => flatten(fold, classes).map((row) => [name, at + 1, fold.samples, ...row])),
  );
  return csv(TABLE_COLUMNS.folds, rows);
}

function seeds({ variants, classes, seeds }: StudyResults): string | undefined {
  if (!seeds) return undefined;
  const rows = variants.flatMap(({ name, bySeed }) =>
    bySeed!.flatMap((scores, at) => flatten(scores, classes).map((row) => [name, seeds[at], ...row])),
  );
  return csv(TABLE_COLUMNS.seeds, rows);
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
  return csv(TABLE_COLUMNS.differences, rows);
}

function confusion({ variants, classes }: StudyResults): string {
  const rows = variants.flatMap(({ name, pooled }) =>
    pooled.confusion.flatMap((row, label) =>
      row.map((count, at) => [name, classes[label], classes[at], count]),
    ),
  );
  return csv(TABLE_COLUMNS.confusion, rows);
}

function mistakes(sets: NamedSet[]): string {
  const { classes, variants, seeds } = sets[0].results;
  const all = sets.flatMap(({ name, predictions }) => predictions.map((each) => ({ ...each, set: name })));
  const rows = variants
    .flatMap(({ name }) => mistakesAmong(all.filter(({ variant }) => variant === name)))
    .map((mistake) => {
      const { variant, fold, image, group, label, probabilities, set, seed } = mistake;
      const predicted = predictedClass(mistake);
      const verdict = [classes[label], classes[predicted], probabilities[predicted]];
      return [variant, fold, image, group, ...verdict, set, probabilities[label], ...(seeds ? [seed] : [])];
    });
  return csv(TABLE_COLUMNS.mistakes + (seeds ? ",seed" : ""), rows);
}

/** The worst first: those to whose labels the model gave the least probability. */
export function mistakesAmong<Each extends OutOfFold>(predictions: Each[]): Each[] {
  return predictions
    .filter((each) => predictedClass(each) !== each.label)
    .sort((a, b) => a.probabilities[a.label] - b.probabilities[b.label]);
}

/** Each variant's mean over the folds, with an empty baseline, and then the differences of those means. */
function withinFolds({ variants, comparisons, classes }: StudyResults): string {
  const rows = [
    ...variants.map((each) => ({ ...each, variant: each.name, baseline: null })),
    ...comparisons,
  ].flatMap(({ variant, baseline, withinFolds }) =>
    flatten(withinFolds, classes).map(([name, metric, { value, interval }]) => [
      ...[variant, baseline, name, metric, value],
      ...ends(interval),
    ]),
  );
  return csv(TABLE_COLUMNS["within-folds"], rows);
}

/** Rows for each set and variant, or no table if there are none. */
function overSets(
  sets: NamedSet[],
  header: string,
  rowsOf: (variant: VariantResults, subgroups: NamedSet["subgroups"][number]) => Row[],
): string | undefined {
  const rows = sets.flatMap(({ name, results, subgroups }) =>
    results.variants.flatMap((variant, at) =>
      rowsOf(variant, subgroups[at]).map((row) => [name, variant.name, ...row]),
    ),
  );
  return rows.length > 0 ? csv(header, rows) : undefined;
}

function operatingPoints(sets: NamedSet[]): string | undefined {
  return overSets(sets, TABLE_COLUMNS["operating-point"], ({ pooled }) => {
    const point = pooled.operatingPoint;
    if (!point) return [];
    return Object.entries({ image: point, group: point.byGroup }).flatMap(([by, level]) =>
      CLASS_METRICS.map((metric) => [
        ...[by, point.positive, point.threshold, point.temperature],
        ...[metric, level[metric], ...ends(level.intervals[metric])],
      ]),
    );
  });
}

function calibration(sets: NamedSet[]): string | undefined {
  return overSets(sets, TABLE_COLUMNS.calibration, ({ pooled: { classes, calibration } }) => {
    const { brier, perClass, intervals } = calibration;
    return [
      [null, "brier", brier, ...ends(intervals.brier)],
      ...classes.flatMap((name, label) =>
        CALIBRATION_METRICS.map((metric) => [
          ...[name, metric, perClass[label][metric]],
          ...ends(intervals.perClass[label][metric]),
        ]),
      ),
    ];
  });
}

function subgroups(sets: NamedSet[]): string | undefined {
  return overSets(sets, TABLE_COLUMNS.subgroups, (_, subgroups) =>
    subgroups.flatMap((each) =>
      withIntervals(each).map((row) => [each.column, each.value, each.samples, each.groups, ...row]),
    ),
  );
}

function subgroupDifferences(sets: NamedSet[]): string | undefined {
  return overSets(sets, TABLE_COLUMNS["subgroup-differences"], (_, subgroups) =>
    subgroups.flatMap(({ column, value: subgroup, classes, difference }) =>
      (difference ? flatten(difference.scores, classes) : []).map(
        ([name, metric, { value, interval, separated }]) => [
          ...[column, subgroup, difference!.from, name, metric],
          ...[value, ...ends(interval), String(separated)],
        ],
      ),
    ),
  );
}

/** Each variant's and reader's scores, with an empty `less`, and then their differences. */
function readers(sets: NamedSet[]): string | undefined {
  const rows = sets.flatMap(({ name: set, readers }) =>
    (readers?.tables ?? []).flatMap(({ by, answered, measures, variants, readers, differences }) =>
      [
        ...[...variants, ...readers].map(({ name, values }) => ({ names: [name, null], values })),
        ...differences.map(({ variant, reader, values }) => ({ names: [variant, reader], values })),
      ].flatMap(({ names, values }) =>
        values.map(({ value, interval }, at) => [
          ...[set, ...names, by, answered, measures[at].class, measures[at].metric],
          ...[value, ...ends(interval)],
        ]),
      ),
    ),
  );
  return rows.length > 0 ? csv(TABLE_COLUMNS.readers, rows) : undefined;
}

function agreement(sets: NamedSet[]): string | undefined {
  const rows = sets.flatMap(({ name, readers }) =>
    (readers?.agreement ?? []).map(({ first, second, by, answered, value, interval }) => [
      ...[name, first, second, by, answered, value],
      ...ends(interval),
    ]),
  );
  return rows.length > 0 ? csv(TABLE_COLUMNS.agreement, rows) : undefined;
}

function learningCurve({ learningCurves, results }: Scored): string | undefined {
  const rows = learningCurves?.flatMap(({ variant, points }) =>
    points.map(({ share, groups, value, interval }) => [
      variant,
      share,
      groups,
      results.primary,
      value,
      ...ends(interval),
    ]),
  );
  return rows && csv(TABLE_COLUMNS["learning-curve"], rows);
}

function withIntervals(estimates: Estimates): Row[] {
  const intervals = flatten(estimates.intervals, estimates.classes);
  return flatten(estimates, estimates.classes).map((row, at) => [...row, ...ends(intervals[at][2])]);
}

function training(variants: Variant[]): string {
  const rows = variants.flatMap(({ name, runs, seeds }) => {
    const folds = runs.length / (seeds?.length ?? 1);
    return runs.flatMap(({ log, keptEpoch }, at) =>
      log.map(({ epoch, lr, losses, validation, mapEntropy }) => [
        ...[name, (at % folds) + 1, epoch, String(epoch === keptEpoch), lr],
        ...ALWAYS_LOGGED.map((term) => losses[term] ?? 0),
        ...[validation?.loss, validation?.accuracy, validation?.auc, validation?.weightedLoss, mapEntropy],
        ...LATER_TERMS.map((term) => losses[term] ?? 0),
        ...(seeds ? [seeds[Math.floor(at / folds)]] : []),
      ]),
    );
  });
  return csv(TABLE_COLUMNS.training + (variants[0].seeds ? ",seed" : ""), rows);
}

function ends(interval: number[] | null): Row {
  return interval ?? [null, null];
}
