// Results for each value of a column of the sheet, such as the site, or for each range of one such as the age.
import { distinct, groupBy } from "../collections.js";
import type { Sample } from "../data/dataset.js";
import { byCodePoint, columnValues, hasColumn } from "../data/labels.js";
import { numberIn } from "../data/numbers.js";
import { InputError, option } from "../errors.js";
import type { Estimates } from "./assessment.js";
import { groupCount } from "./cases.js";
import type { Difference, Estimate } from "./intervals.js";
import { estimateScores, leavingOutGroups } from "./jackknife.js";
import { combineScores, scorerOf, type Scores } from "./scores.js";
import {
  differencesOverSeeds,
  estimatesOverSeeds,
  splitBySeed,
  type BySeed,
  type SeededCase,
} from "./seeds.js";

export interface Subgroup extends Estimates {
  column: string;
  /** Empty for the samples that have none. */
  value: string;
  /** This subgroup less the one with the most groups, which itself has none. */
  difference?: { from: string; scores: Scores<Difference> };
}

/** An entry of `by`: `age`, `age:50,65` to say where ranges begin, or `centre:each` for numbers that are names. */
interface Division {
  column: string;
  cuts?: number[] | "each";
}

interface Settings {
  classes: string[];
  by: string[];
  /** Pools the values that few groups share. */
  anonymous?: boolean;
  /** The samples that set a number's ranges, so that several sets can share them. By default, those scored. */
  rangesFrom?: Sample[];
}

/** A value that fewer groups share could stand for a person. */
export const FEWEST_ANONYMOUS_GROUPS: number = 5;
const POOLED = "(rare values)";
/** A column with no more different numbers than this holds grades or codes, which are not put in ranges. */
const MOST_GRADES = 10;
const MOST_RANGES = 4;
const FEWEST_GROUPS_IN_A_RANGE = 20;

/** Refuses an entry of `by` that these samples cannot be divided by, and so can run before any training. */
export function checkSubgroups(samples: Sample[], by: string[]): void {
  for (const entry of by) columnValues(samples, divisionOf(entry, samples).column);
}

export function canDivide(samples: Sample[], entry: string): boolean {
  return hasColumn(samples, divisionOf(entry, samples).column);
}

/** `samples` has one for each case. */
export function subgroupsOf(cases: SeededCase[], samples: Sample[], settings: Settings): Subgroup[] {
  const { classes, by, anonymous, rangesFrom = samples } = settings;
  return by.flatMap((entry) => {
    const division = divisionOf(entry, samples);
    const { column } = division;
    const cuts = cutsOf(division, hasColumn(rangesFrom, column) ? rangesFrom : samples);
    const marked = columnValues(samples, column).map((cell, at) => ({
      ...cases[at],
      ...placeOf(cell, cuts),
    }));
    if (anonymous) {
      for (const members of groupBy(marked, ({ value }) => value).values())
        if (groupCount(members) < FEWEST_ANONYMOUS_GROUPS)
          for (const each of members) Object.assign(each, { value: POOLED, order: Infinity });
    }
    const parts = [...groupBy(marked, ({ value }) => value).values()].sort(
      ([a], [b]) => a.order - b.order || byCodePoint(a.value, b.value),
    );
    const [reference] = parts
      .filter(([{ value }]) => value !== "" && value !== POOLED)
      .sort((a, b) => groupCount(b) - groupCount(a));
    return parts.map((members) => ({
      column,
      value: members[0].value,
      ...estimatesOverSeeds(members, classes),
      ...(reference &&
        members !== reference && {
          difference: { from: reference[0].value, scores: differencesBetween(members, reference, classes) },
        }),
    }));
  });
}

function divisionOf(entry: string, samples: Sample[]): Division {
  const [, column, rest] = /^(.+):\s*(each|[-+\d\s,.]+)$/.exec(entry) ?? [];
  if (!rest || hasColumn(samples, entry)) return { column: entry };
  if (rest === "each") return { column, cuts: rest };
  const cuts = rest
    .trim()
    .split(/[\s,]+/)
    .map((text) => numberIn(text) ?? NaN);
  if (cuts.every((cut, at) => cut > (cuts[at - 1] ?? -Infinity))) return { column, cuts };
  throw new InputError(
    `${option("by", entry)} is not understood. List the numbers at which ranges begin, from the lowest, as in ${option("by", `${column}:50,65`)}.`,
  );
}

/** Where each range but the first begins. Unless the user says, ranges hold about equally many groups. */
function cutsOf({ column, cuts }: Division, samples: Sample[]): number[] {
  if (cuts) return cuts === "each" ? [] : cuts;
  const numbered = columnValues(samples, column).flatMap((cell, at) => {
    const number = numberIn(cell);
    return number === undefined ? [] : { number, group: samples[at].group };
  });
  const numbers = [...groupBy(numbered, ({ number, group }) => `${number} ${group}`).values()]
    .map(([{ number }]) => number)
    .sort((a, b) => a - b);
  if (distinct(numbers).length <= MOST_GRADES) return [];
  const ranges = Math.max(
    2,
    Math.min(MOST_RANGES, Math.floor(groupCount(numbered) / FEWEST_GROUPS_IN_A_RANGE)),
  );
  const quantile = (share: number): number => numbers[Math.floor(share * numbers.length)];
  // Cuts are rounded to the leading digit of a third of the middle half's width, so ages are cut at whole years.
  const width = quantile(0.75) - quantile(0.25) || numbers.at(-1)! - numbers[0];
  const step = 10 ** Math.floor(Math.log10(width / 3));
  const rounded = Array.from({ length: ranges - 1 }, (_, at) =>
    Number((Math.round(quantile((at + 1) / ranges) / step) * step).toPrecision(12)),
  ).filter((cut) => cut > numbers[0]);
  // Where most samples share the lowest number, such as a count of 0, those are set against the rest.
  return rounded.length > 0 ? distinct(rounded) : [numbers.find((number) => number > numbers[0])!];
}

/** A cell's subgroup. Numbers come first, in their own order, and then any text. */
function placeOf(cell: string, cuts: number[]): { value: string; order: number } {
  const number = numberIn(cell);
  if (number === undefined) return { value: cell, order: Infinity };
  if (cuts.length === 0) return { value: String(number), order: number };
  const order = cuts.filter((cut) => number >= cut).length;
  const [from, below] = [cuts[order - 1], cuts[order]];
  if (order === 0) return { value: `under ${below}`, order };
  return { value: order === cuts.length ? `${from} or over` : `${from} to under ${below}`, order };
}

/** A patient may be in both subgroups, as with lesions at two sites, so one jackknife goes over the groups of both. */
function differencesBetween(
  first: SeededCase[],
  second: SeededCase[],
  classes: string[],
): Scores<Difference> {
  const seeds = [first, second].map(splitBySeed);
  const estimatesOf = (side: number): BySeed =>
    seeds[side].map((own, seed) => {
      const score = scorerOf(own, classes.length);
      const replicates = leavingOutGroups([...own, ...seeds[1 - side][seed]], (weights) =>
        score(weights.subarray(0, own.length)),
      );
      const overBoth = combineScores(replicates, (values): Estimate => ({
        value: NaN,
        interval: null,
        replicates: values,
      }));
      return combineScores([estimateScores(own, classes.length), overBoth], ([estimate, { replicates }]) => ({
        ...estimate,
        replicates,
      }));
    });
  return differencesOverSeeds(estimatesOf(0), estimatesOf(1));
}
