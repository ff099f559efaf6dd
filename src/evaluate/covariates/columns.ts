// From a sheet's cells to the terms of a regression: numbers, categories and missing values.
import { distinct, groupBy } from "../../collections.js";
import { refuseDisagreement } from "../../data/bags/gather.js";
import type { Sample } from "../../data/dataset.js";
import { byCodePoint, columnValues, hasColumn, headingKey, nameKey } from "../../data/labels.js";
import { numberIn, withDecimalPoints } from "../../data/numbers.js";
import { NO_VALUE } from "../../data/tables/row.js";
import { InputError, option } from "../../errors.js";
import type { CovariateColumn } from "../../models/covariates.js";
import { counted, quoted, someOf } from "../../phrases.js";
import { groupCount, sum } from "../cases.js";

export type Described = Pick<Sample, "columns" | "origin" | "group" | "items">;
export type NamedColumn = Pick<CovariateColumn, "name" | "kind">;

/** A column with more numbers than this among its values is a quantity, and any word in it is a mistake. */
const MOST_NUMBERED_LEVELS = 5;
const MOST_LEVELS = 30;
/** A rarer level could only be learnt by heart, and storing its name might identify a patient. */
const FEWEST_GROUPS_A_LEVEL = 3;
const SKEWNESS_FOR_LOGARITHM = 1;
/** In deviations. It bounds what one mistyped value can do. */
const FARTHEST = 6;
/** Beyond this many, a value is more likely in another unit, or a code for a missing one. */
const FAR = 4;
const UNKNOWN = /^(unknown|not known|missing)$/i;
/** A number with a limit's sign, a thousands mark or a unit. */
const NEARLY_NUMBER = /^[<>≤≥]?=?\s*[+-]?\d[\d.,]*(\s*%|\s\S+)?$/;

/** Each sample's cell, which is empty where the value is missing. */
export function cellsOf(samples: readonly Described[], name: string): string[] {
  if (!hasColumn(samples, name)) return samples.map(() => "");
  return withDecimalPoints(
    columnValues(samples, name).map((cell) => (NO_VALUE.test(cell) || UNKNOWN.test(cell) ? "" : cell)),
  );
}

/** Whether each column holds numbers or categories. Refuses one that cannot serve. It reads no label. */
export function kindsOf(samples: readonly Described[], names: string[]): NamedColumn[] {
  const unique = [...groupBy(names, headingKey).values()].map(([name]) => name);
  return unique.map((name) => {
    const refusal = (fault: string): InputError => new InputError(`${option("covariate", name)}: ${fault}`);
    try {
      columnValues(samples, name);
    } catch (cause) {
      throw refusal((cause as Error).message);
    }
    const cells = cellsOf(samples, name);
    refuseDisagreement(samples, name, cells);
    const values = distinct(cells).filter(Boolean);
    if (distinct(cells).length < 2)
      throw refusal("the column is the same in every row, so nothing can be learnt from it. Leave it out.");
    const numbers = values.filter((cell) => numberIn(cell) !== undefined).length;
    const quantities = values.filter(
      (cell) => numberIn(cell) !== undefined || NEARLY_NUMBER.test(cell),
    ).length;
    if (numbers === values.length || quantities > Math.max(MOST_NUMBERED_LEVELS, values.length / 2)) {
      const [problem] = samples.flatMap((sample, at) =>
        unreadable({ name, kind: "number" }, cells[at], sample),
      );
      if (problem) throw new InputError(problem, { option: "covariate" });
      return { name, kind: "number" };
    }
    if (values.length > Math.min(MOST_LEVELS, Math.max(MOST_NUMBERED_LEVELS, groupCount([...samples]) / 2))) {
      throw refusal(
        `the column has ${counted(values.length, "value")} that are not all numbers, as an id, a date or free text has: ` +
          `${someOf(values.map(quoted))}. Use a column of numbers, or of a few categories.`,
      );
    }
    return { name, kind: "category" };
  });
}

/** The problem with a cell, if it has one. */
export function unreadable({ name, kind }: NamedColumn, cell: string, { origin }: Described): string[] {
  if (kind === "category" || cell === "" || Number.isFinite(numberIn(cell))) return [];
  const advice = /^[<>≤≥]/.test(cell)
    ? "Write the limit itself, or another number in its place: an empty cell would count as the average."
    : "Write a plain number with no unit or thousands mark, or leave the cell empty if it is unknown.";
  return [
    `${origin}: the ${name} ${quoted(cell)} is not a number, as the column's other values are. ${advice}`,
  ];
}

/** Such as `"age" as numbers from 41 to 87, with 2 missing`. */
export function describeColumn({ name, kind }: NamedColumn, samples: readonly Described[]): string {
  const cells = cellsOf(samples, name);
  const values = distinct(cells).filter(Boolean);
  const numbers = values.map((cell) => numberIn(cell)!).sort((a, b) => a - b);
  const missing = cells.filter((cell) => cell === "").length;
  const reading =
    kind === "number"
      ? `numbers from ${numbers[0]} to ${numbers.at(-1)}`
      : `categories (${someOf(values.map(quoted))})`;
  return `${quoted(name)} as ${reading}${missing > 0 ? `, with ${missing} missing` : ""}`;
}

/** A sentence on the values that are unlike any that the regression learnt from, if there are some. */
export function strangeValues(column: CovariateColumn, samples: readonly Described[]): string[] {
  const isStrange = (cell: string): boolean =>
    column.kind === "category"
      ? !column.levels.some((level) => nameKey(level) === nameKey(cell))
      : Math.abs(standardValue(column, cell)) > FAR;
  const strange = distinct(cellsOf(samples, column.name)).filter((cell) => cell !== "" && isStrange(cell));
  if (strange.length === 0) return [];
  const found = `${quoted(column.name)} holds ${someOf(strange.map(quoted))}`;
  return [
    column.kind === "category"
      ? `${found}, which the model does not know and takes for the average. It knows ${someOf(column.levels.map(quoted)) || "no value"}.`
      : `${found}, far outside what the model learnt from. In another unit, or as a code for a missing value, that makes its answer wrong.`,
  ];
}

function standardValue(
  { logScale, mean, deviation }: CovariateColumn & { kind: "number" },
  cell: string,
): number {
  return (onScale(numberIn(cell) ?? NaN, logScale) - mean) / deviation;
}

/** Learns how to encode a column from the training samples, each of which counts by its weight. */
export function fitColumn(
  { name, kind }: NamedColumn,
  samples: Described[],
  weights: number[],
): CovariateColumn {
  const cells = cellsOf(samples, name);
  if (kind === "category") {
    const levels = [...groupBy(cells.keys(), (at) => cells[at])]
      .filter(([, members]) => groupCount(members.map((at) => samples[at])) >= FEWEST_GROUPS_A_LEVEL)
      .sort(([a], [b]) => byCodePoint(a, b));
    const totals = levels.map(([, members]) => sum(members.map((at) => weights[at])));
    return {
      name,
      kind,
      levels: levels.map(([level]) => level),
      shares: totals.map((total) => total / sum(totals)),
    };
  }
  const known = [...cells.keys()].filter((at) => cells[at] !== "");
  const numbers = known.map((at) => numberIn(cells[at])!);
  const total = sum(known.map((at) => weights[at]));
  const average = (values: number[]): number =>
    sum(values.map((value, at) => (value * weights[known[at]]) / total));
  const momentsOf = (values: number[]): { mean: number; deviation: number; skewness: number } => {
    const mean = average(values);
    const spread = Math.sqrt(average(values.map((value) => (value - mean) ** 2)));
    const deviation = spread > 1e-12 * Math.abs(mean) ? spread : 1;
    return { mean, deviation, skewness: average(values.map((value) => ((value - mean) / deviation) ** 3)) };
  };
  const isSkewed =
    numbers.every((value) => value >= 0) && momentsOf(numbers).skewness > SKEWNESS_FOR_LOGARITHM;
  // A tenth of the geometric mean lies below most values, and above it asinh is the logarithm.
  const logScale = isSkewed ? geometricMean(numbers.filter(Boolean)) / 10 : undefined;
  const { mean, deviation } = momentsOf(numbers.map((value) => onScale(value, logScale)));
  return {
    name,
    kind,
    ...(logScale && { logScale }),
    mean,
    deviation,
    flagsMissing: known.length < cells.length,
  };
}

/** Each sample's terms, after a 1 for the bias. Refuses a cell that should be a number and is not. */
export function termsOf(columns: CovariateColumn[], samples: readonly Described[]): number[][] {
  const cells = columns.map(({ name }) => cellsOf(samples, name));
  return samples.map((sample, row) => [
    1,
    ...columns.flatMap((column, at) => {
      const cell = cells[at][row];
      const [problem] = unreadable(column, cell, sample);
      if (problem) throw new InputError(problem);
      if (column.kind === "category") {
        const own = column.levels.findIndex((level) => nameKey(level) === nameKey(cell));
        return column.shares.map((share, level) => (own < 0 ? 0 : Number(level === own) - share));
      }
      const z = cell === "" ? 0 : standardValue(column, cell);
      return [
        Math.max(-FARTHEST, Math.min(FARTHEST, z)),
        ...(column.flagsMissing ? [Number(cell === "")] : []),
      ];
    }),
  ]);
}

function onScale(value: number, logScale?: number): number {
  return logScale ? Math.asinh(value / logScale) : value;
}

function geometricMean(values: number[]): number {
  return Math.exp(sum(values.map(Math.log)) / values.length);
}
