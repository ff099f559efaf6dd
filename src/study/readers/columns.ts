// Reads a sheet's column that holds a doctor's answers or a clinical score.
import { distinct } from "../../collections.js";
import { refuseDisagreement } from "../../data/bags/gather.js";
import type { Sample } from "../../data/dataset.js";
import { columnValues, hasColumn, nameKey } from "../../data/labels.js";
import { numberIn } from "../../data/numbers.js";
import { InputError, option } from "../../errors.js";
import { scorerOf } from "../../evaluate/scores.js";
import { listed, quoted, someOf } from "../../phrases.js";

/** What the model is compared with. A score with a cut-off has both `answerIn` and `scoreIn`. */
export interface Reader {
  /** As the user wrote it. */
  name: string;
  column: string;
  /** How the column was read, as a sentence. Answers that are classes need none. */
  reading?: string;
  /** The one class that it tells from the rest. Its answers are then 1 for that class and 0 for any other. */
  sought?: number;
  /** The class's place. One past the last stands for a class that the data leaves out, and is never right. */
  answerIn?(this: void, cell: string): number | undefined;
  /** Higher for the class sought. */
  scoreIn?(this: void, cell: string): number | undefined;
}

export interface ReaderContext {
  classes: string[];
  positive?: string;
  /** The data's labels were mapped so, and its readers answered in the labels from before. */
  mapLabel?: Record<string, string>;
}

interface Column extends ReaderContext {
  name: string;
  column: string;
  /** The samples that have an answer. */
  filled: { cell: string; label: string; origin: string }[];
}

const NO_ANSWER = /^(|#?n\/?a|nan|null|missing|unknown|not sure|unsure|[-–—?.])$/;
const CUT_OFFS: Record<string, (value: number, cut: number) => boolean> = {
  ">=": (value, cut) => value >= cut,
  ">": (value, cut) => value > cut,
  "<=": (value, cut) => value <= cut,
  "<": (value, cut) => value < cut,
};
/** Where the classes are numbers, a column that mostly holds them is answers with slips, and not a score. */
const LEAST_SHARE_OF_CLASSES = 0.9;

/** An entry is a column, a score with its cut-off as in `count>=5`, or the answers that are positive as in `doctor=yes`. */
export function readersOf(entries: string[], samples: Sample[], context: ReaderContext): Reader[] {
  return distinct(entries).map((name) => {
    const [, column = name, relation, operand] =
      (!hasColumn(samples, name) && /^(.+?)\s*([<>]=?|=)\s*(.+)$/s.exec(name)) || [];
    const cells = columnValues(samples, column);
    refuseDisagreement(samples, column, cells);
    const filled = cells
      .map((cell, at) => ({ ...samples[at], cell }))
      .filter(({ cell }) => isAnswer(cell, context));
    const read = { ...context, name, column, filled };
    if (filled.length === 0) throw new InputError(`${option("reader", name)}: that column holds no answers.`);
    if (relation === "=") return positiveAnswers(read, operand.split(",").map(nameKey));
    if (relation) return cutScore(read, relation, operand);
    const share = (test: (cell: string) => unknown): number =>
      filled.filter(({ cell }) => test(cell) !== undefined).length / filled.length;
    const isScore = share(numberIn) > 0.5 && share((cell) => classIn(cell, context)) < LEAST_SHARE_OF_CLASSES;
    return isScore ? score(read) : answers(read);
  });
}

function isAnswer(cell: string, context: ReaderContext): boolean {
  return !NO_ANSWER.test(nameKey(cell)) || classIn(cell, context) !== undefined;
}

function classIn(cell: string, { classes, mapLabel = {} }: ReaderContext): number | undefined {
  const isSame = (a: string, b: string): boolean =>
    nameKey(a) === nameKey(b) || (numberIn(a) ?? NaN) === numberIn(b);
  const mapped = Object.entries(mapLabel).find(([from]) => isSame(from, cell))?.[1];
  if (mapped === "") return classes.length;
  const at = classes.findIndex((name) => isSame(name, mapped ?? cell));
  return at < 0 ? undefined : at;
}

function answers(read: Column): Reader {
  const { name, column, classes, filled } = read;
  const strange = filled.filter(({ cell }) => classIn(cell, read) === undefined);
  refuseAny(
    read,
    strange,
    `no class. The classes are ${classes.map(quoted).join(", ")}`,
    ` If the column has words of its own, name those that mean the positive class: ${option("reader", `${column}=${strange[0]?.cell}`)}.`,
  );
  return {
    name,
    column,
    answerIn: (cell) => classIn(cell, read),
  };
}

function positiveAnswers(read: Column, wanted: string[]): Reader {
  const given = distinct(read.filled.map(({ cell }) => cell));
  const absent = wanted.filter((answer) => !given.map(nameKey).includes(answer));
  if (absent.length > 0) {
    throw new InputError(
      `${option("reader", read.name)}: no row has ${someOf(absent.map(quoted))}. That column holds ${someOf(given.map(quoted))}.`,
    );
  }
  const answerIn = (cell: string): number | undefined =>
    isAnswer(cell, read) ? Number(wanted.includes(nameKey(cell))) : undefined;
  const sought = soughtBy(read, answerIn);
  const named = listed(wanted.map((answer) => `“${answer}”`));
  const reading = `In “${read.column}”, ${named} counted as “${read.classes[sought]}”, and any other answer as not.`;
  return { name: read.name, column: read.column, reading, sought, answerIn };
}

function score(read: Column): Reader {
  const { name, column, classes, filled } = read;
  refuseText(read);
  const sought = soughtBy(read, numberIn);
  const sign = areaFor(read, sought, numberIn) < 0.5 ? -1 : 1;
  const scoreIn = (cell: string): number | undefined => mapNumber(cell, (value) => sign * value);
  const levels = distinct(filled.map(({ cell }) => scoreIn(cell)!));
  const direction = `${sign > 0 ? "higher" : "lower"} for “${classes[sought]}”, as it is in this data`;
  if (levels.length !== 2)
    return { name, column, sought, scoreIn, reading: `“${name}” is a score, taken to be ${direction}.` };
  const answerIn = (cell: string): number | undefined =>
    mapNumber(cell, (value) => Number(sign * value === Math.max(...levels)));
  return {
    name,
    column,
    sought,
    answerIn,
    reading: `“${name}” holds answers as two numbers, taken to be ${direction}.`,
  };
}

function cutScore(read: Column, relation: string, operand: string): Reader {
  const { name, column } = read;
  const cut = numberIn(operand);
  if (cut === undefined)
    throw new InputError(`${option("reader", name)}: the cut-off ${quoted(operand)} is not a number.`);
  refuseText(read);
  const scoreIn = (cell: string): number | undefined =>
    mapNumber(cell, (value) => (relation[0] === ">" ? value : -value));
  const answerIn = (cell: string): number | undefined =>
    mapNumber(cell, (value) => Number(CUT_OFFS[relation](value, cut)));
  const sought = soughtBy(read, scoreIn);
  const reading = `“${column}” is a score, which answered “${read.classes[sought]}” where it was ${relation} ${cut}.`;
  return { name, column, reading, sought, scoreIn, answerIn };
}

/** The positive class or, of two classes with none named, the one in which this is higher. */
function soughtBy(read: Column, valueIn: (cell: string) => number | undefined): number {
  const { classes, positive, name } = read;
  if (positive !== undefined) return classes.map(nameKey).indexOf(nameKey(positive));
  if (classes.length === 2) return areaFor(read, 1, valueIn) < 0.5 ? 0 : 1;
  throw new InputError(
    `${option("reader", name)} can only tell one class from the rest. Say which with ${option("positive")}: ${classes.map(quoted).join(" or ")}.`,
  );
}

function areaFor(
  { filled, classes }: Column,
  sought: number,
  valueIn: (cell: string) => number | undefined,
): number {
  const cases = filled.map(({ cell, label }) => ({
    label: Number(nameKey(label) === nameKey(classes[sought])),
    probabilities: [0, valueIn(cell)!],
  }));
  return scorerOf(cases, 2)(new Float64Array(cases.length).fill(1)).perClass[1].auc;
}

function mapNumber(cell: string, change: (value: number) => number): number | undefined {
  const value = numberIn(cell);
  return value === undefined ? undefined : change(value);
}

function refuseText(read: Column): void {
  refuseAny(
    read,
    read.filled.filter(({ cell }) => numberIn(cell) === undefined),
    "no number, in a column of scores",
  );
}

function refuseAny({ name }: Column, rows: Column["filled"], fault: string, remedy: string = ""): void {
  if (rows.length === 0) return;
  const cells = distinct(rows.map(({ cell }) => cell));
  const places = cells.map((cell) => `${quoted(cell)} (${rows.find((row) => row.cell === cell)!.origin})`);
  throw new InputError(
    `${option("reader", name)}: ${someOf(places)} ${cells.length > 1 ? "are" : "is"} ${fault}. ` +
      `Correct such a cell, or empty it to leave its sample out of this comparison.${remedy}`,
  );
}
