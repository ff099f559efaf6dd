// Sets readers and clinical scores beside the models, always on just the samples that both answered.
import { distinct, groupBy } from "../../collections.js";
import type { Sample } from "../../data/dataset.js";
import { isRunGroup } from "../../data/groups/grouping.js";
import { columnValues, hasColumn } from "../../data/labels.js";
import { casesByGroup, groupCount, type GroupedCase } from "../../evaluate/cases.js";
import { predictedClass } from "../../evaluate/decision.js";
import type { Difference, Estimate } from "../../evaluate/intervals.js";
import { estimateScores } from "../../evaluate/jackknife.js";
import { kappaOf } from "../../evaluate/kappa.js";
import { differenceOverSeeds, overSeeds, splitBySeed, type Bounded } from "../../evaluate/seeds.js";
import { meanOverFolds, type OutOfFold } from "../results.js";
import type { Reader, ReaderContext } from "./columns.js";

export interface Measure {
  /** `kappa` is with the true labels. */
  metric:
    "auc" | "accuracy" | "balancedAccuracy" | "sensitivity" | "specificity" | "precision" | "npv" | "kappa";
  class?: string;
}

/** Readers of one kind who answered the same samples, beside the variants on those samples. */
export interface ReaderTable {
  /** By group where the readers gave each group one answer. */
  by: "image" | "group";
  /** How many of those were answered, and how many were not. */
  answered: number;
  unanswered: number;
  /** Whether an AUC is the mean of each fold's own. */
  withinFolds: boolean;
  measures: Measure[];
  /** Each has a value for each measure. */
  variants: { name: string; values: Bounded[] }[];
  readers: { name: string; values: Bounded[] }[];
  /** The variant less the reader. */
  differences: { variant: string; reader: string; values: Difference[] }[];
}

export interface ReaderComparison {
  /** How each column was read. */
  readings: string[];
  tables: ReaderTable[];
  /** Cohen's kappa between each reader and each variant, and between readers, on what both answered. */
  agreement: ({ first: string; second: string; by: ReaderTable["by"]; answered: number } & Bounded)[];
}

/** One column's answers or scores. */
interface Responses {
  reader: Reader;
  kind: "answers" | "scores";
  by: ReaderTable["by"];
  /** By sample. Where a reader answered for a group, all its samples have that answer. */
  values: Map<number, number>;
}

/** Nothing if no reader answered any of these samples. `predictions` refer to `samples` by their place. */
export function compareReaders(
  readers: Reader[],
  predictions: OutOfFold[],
  samples: Sample[],
  context: ReaderContext,
): ReaderComparison | undefined {
  const variants = [...groupBy(predictions, ({ variant }) => variant)].map(([name, own]) => ({
    name,
    seeds: splitBySeed(own),
  }));
  const all = readers
    .filter(({ column }) => hasColumn(samples, column))
    .flatMap((reader) => responsesOf(reader, variants[0].seeds[0], columnValues(samples, reader.column)));
  if (all.length === 0) return undefined;
  const alike = groupBy(all, ({ kind, by, reader, values }) =>
    [kind, by, reader.sought, ...values.keys()].join(),
  );
  return {
    readings: distinct(all.flatMap(({ reader }) => reader.reading ?? [])),
    tables: [...alike.values()].map((some) => tableOf(some, variants, context)),
    agreement: agreementOf(
      all.filter(({ kind }) => kind === "answers"),
      variants,
      context.classes.length,
    ),
  };
}

type Variant = { name: string; seeds: OutOfFold[][] };

function responsesOf(reader: Reader, cases: OutOfFold[], cells: string[]): Responses[] {
  // A run of files is no patient, so an answer for one of its files is not for the others.
  const groups = [
    ...groupBy(cases, ({ label, group, sample }) =>
      isRunGroup(group) ? sample : `${label} ${group}`,
    ).values(),
  ];
  return (["answers", "scores"] as const).flatMap((kind) => {
    const valueIn = kind === "answers" ? reader.answerIn : reader.scoreIn;
    if (!valueIn) return [];
    const given = groups.map((members) => members.map(({ sample }) => valueIn(cells[sample])));
    const answersIn = (own: (number | undefined)[]): number[] =>
      distinct(own).filter((each) => each !== undefined);
    const isByGroup = groups.length < cases.length && given.every((own) => answersIn(own).length < 2);
    const values = groups.flatMap((members, group) =>
      members.flatMap(({ sample }, at): [number, number][] => {
        const value = isByGroup ? answersIn(given[group]).at(0) : given[group][at];
        return value === undefined ? [] : [[sample, value]];
      }),
    );
    return values.length > 0
      ? { reader, kind, by: isByGroup ? "group" : "image", values: new Map(values) }
      : [];
  });
}

function atLevel(cases: OutOfFold[], by: ReaderTable["by"]): OutOfFold[] {
  return by === "group" ? (casesByGroup(cases) as OutOfFold[]) : cases;
}

function tableOf(
  columns: Responses[],
  variants: Variant[],
  { classes, positive }: ReaderContext,
): ReaderTable {
  const [{ kind, by, values, reader }] = columns;
  const { sought } = reader;
  const answeredOf = (cases: OutOfFold[]): OutOfFold[] =>
    atLevel(
      cases.filter(({ sample }) => values.has(sample)),
      by,
    );
  const cases = answeredOf(variants[0].seeds[0]);
  const names = sought === undefined ? classes : ["", classes[sought]];
  const measures = measuresOf(kind, classes, sought === undefined ? positive : classes[sought]);
  const folds = [...groupBy(cases, ({ fold }) => fold).values()];
  const withinFolds =
    kind === "scores" &&
    folds.length > 1 &&
    folds.every((members) => distinct(members.map(({ label }) => label === sought)).length === 2);

  const estimatesOf = (own: OutOfFold[], valueOf: (each: OutOfFold) => number): Estimate[] => {
    const recast = own.map((each) => ({
      ...each,
      label: narrowed(each.label, sought),
      probabilities: kind === "scores" ? [0, valueOf(each)] : oneHot(valueOf(each), names.length),
      rule: undefined,
    }));
    const count = recast[0].probabilities.length;
    const scores = estimateScores(recast, count, withinFolds ? meanOverFolds(recast, names) : undefined);
    return measures.map(({ metric, class: name }) => {
      if (metric === "kappa") return kappaOf(recast);
      return metric === "accuracy" || metric === "balancedAccuracy"
        ? scores[metric]
        : scores.perClass[names.indexOf(name!)][metric];
    });
  };
  const ofModel = (each: OutOfFold): number =>
    kind === "scores" ? each.probabilities[sought!] : narrowed(predictedClass(each), sought);
  const models = variants.map(({ name, seeds }) => ({
    name,
    seeds: seeds.map((own) => estimatesOf(answeredOf(own), ofModel)),
  }));
  const readers = columns.map(({ reader, values }) => {
    const estimates = estimatesOf(cases, ({ sample }) => values.get(sample)!);
    return { name: reader.name, seeds: models[0].seeds.map(() => estimates) };
  });

  type Row = (typeof models)[number];
  const column = ({ seeds }: Row, at: number): Estimate[] => seeds.map((estimates) => estimates[at]);
  const least = measures.map(({ metric }) => (metric === "kappa" ? -1 : 0));
  const rowOf = (row: Row): { name: string; values: Bounded[] } => ({
    name: row.name,
    values: least.map((lowest, at) => overSeeds(column(row, at), [lowest, 1])),
  });
  return {
    by,
    answered: cases.length,
    unanswered: atLevel(variants[0].seeds[0], by).length - cases.length,
    withinFolds,
    measures,
    variants: models.map(rowOf),
    readers: readers.map(rowOf),
    differences: models.flatMap((model) =>
      readers.map((reader) => ({
        variant: model.name,
        reader: reader.name,
        values: least.map((lowest, at) =>
          differenceOverSeeds(column(model, at), column(reader, at), 1 - lowest),
        ),
      })),
    ),
  };
}

function measuresOf(kind: Responses["kind"], classes: string[], positive?: string): Measure[] {
  if (kind === "scores") return [{ metric: "auc", class: positive }];
  const rates: Measure[] =
    positive === undefined
      ? [
          { metric: "balancedAccuracy" },
          ...classes.map((name): Measure => ({ metric: "sensitivity", class: name })),
        ]
      : (["sensitivity", "specificity", "precision", "npv"] as const).map((metric) => ({
          metric,
          class: positive,
        }));
  return [{ metric: "accuracy" }, ...rates, { metric: "kappa" }];
}

function agreementOf(
  columns: Responses[],
  variants: Variant[],
  classCount: number,
): ReaderComparison["agreement"] {
  const scored = variants[0].seeds[0];
  const between = (
    names: string[],
    by: ReaderTable["by"],
    seeds: GroupedCase[][],
  ): ReaderComparison["agreement"] => {
    if (groupCount(seeds[0]) === 0) return [];
    return [
      {
        first: names[0],
        second: names[1],
        by,
        answered: seeds[0].length,
        ...overSeeds(seeds.map(kappaOf), [-1, 1]),
      },
    ];
  };
  const paired = ({ group }: GroupedCase, first: number, second: number): GroupedCase => ({
    group,
    label: first,
    probabilities: oneHot(second, classCount),
  });
  return columns.flatMap(({ reader, by, values }, at) => [
    ...variants.flatMap(({ name, seeds }) =>
      between(
        [reader.name, name],
        by,
        seeds.map((own) =>
          atLevel(
            own.filter(({ sample }) => values.has(sample)),
            by,
          ).map((each) =>
            paired(each, values.get(each.sample)!, narrowed(predictedClass(each), reader.sought)),
          ),
        ),
      ),
    ),
    ...columns.slice(at + 1).flatMap((other) => {
      const level = by === other.by ? by : "image";
      const sought = reader.sought ?? other.reader.sought;
      // A reader who seeks the other of two classes has its answers the other way round.
      const answerOf = ({ reader, values }: Responses, sample: number): number => {
        const answer = values.get(sample)!;
        if (reader.sought === undefined) return narrowed(answer, sought);
        return reader.sought === sought ? answer : 1 - answer;
      };
      const shared = atLevel(
        scored.filter(({ sample }) => values.has(sample) && other.values.has(sample)),
        level,
      );
      return between([reader.name, other.reader.name], level, [
        shared.map((each) => paired(each, answerOf(columns[at], each.sample), answerOf(other, each.sample))),
      ]);
    }),
  ]);
}

function narrowed(label: number, sought?: number): number {
  return sought === undefined ? label : Number(label === sought);
}

/** An answer as probabilities, with a last place for an answer that is none of the classes. */
function oneHot(answer: number, classCount: number): number[] {
  return Array.from({ length: classCount + 1 }, (_, label) => Number(label === answer));
}
