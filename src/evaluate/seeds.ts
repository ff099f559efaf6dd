// Scores of a model that was trained with several seeds: their mean, in an interval that takes their spread in.
import { distinct, groupBy } from "../collections.js";
import type { Decision } from "../models/stored.js";
import {
  assessWithReplicates,
  operatingPointOf,
  type Abstention,
  type Assessment,
  type Estimates,
  type Level,
  unknownGrouping,
} from "./assessment.js";
import { CALIBRATION_METRICS, type Calibration } from "./calibration.js";
import { groupCount, mean, type GroupedCase } from "./cases.js";
import {
  differenceOf,
  meanOf,
  widenedBySpread,
  type Difference,
  type Estimate,
  type Interval,
} from "./intervals.js";
import { estimateScores } from "./jackknife.js";
import { computeMetrics, type Metrics } from "./metrics.js";
import { combineScores, tabulate, type Scores } from "./scores.js";

export interface SeededCase extends GroupedCase {
  /** Absent if there is only one. */
  seed?: number;
}

/** A value, which is null where it is undefined, with its interval. */
export interface Bounded {
  value: number | null;
  interval: Interval | null;
}

/** A table of estimates for each seed. */
export type BySeed = Scores<Estimate>[];

export function splitBySeed<Each extends SeededCase>(cases: Each[]): Each[][] {
  return [...groupBy(cases, ({ seed }) => seed).values()];
}

export function scoresOverSeeds(bySeed: BySeed): Scores<Bounded> {
  return withCeilings(bySeed, (estimates, most) => overSeeds(estimates, [0, most]));
}

/** `a` less `b`. The two have the same seeds, so their difference is paired by seed as well as by group. */
export function differencesOverSeeds(a: BySeed, b: BySeed): Scores<Difference> {
  return withCeilings([...a, ...b], (both, most) =>
    differenceOverSeeds(both.slice(0, a.length), both.slice(a.length), most),
  );
}

/** Of one statistic, with an estimate for each seed. No difference can be larger than `most`. */
export function differenceOverSeeds(first: Estimate[], second: Estimate[], most: number): Difference {
  const { value, interval: overGroups } = differenceOf(meanOf(first), meanOf(second));
  const gaps = first.map((each, at) => each.value - second[at].value);
  const interval = overGroups && widenedBySpread(overGroups, gaps, [-most, most]);
  return { value, interval, separated: interval !== null && (interval[0] > 0 || interval[1] < 0) };
}

/** Also gives each seed's estimates, by which two models are compared. */
export function assessOverSeeds(
  cases: SeededCase[],
  classes: string[],
  decision?: Decision,
): { assessment: Assessment } & Record<Level, BySeed> {
  const repeats = splitBySeed(cases);
  const each = repeats.map((own) => assessWithReplicates(own, classes, decision));
  const [byImage, byGroup] = [each.map(({ byImage }) => byImage), each.map(({ byGroup }) => byGroup)];
  const all = each.map(({ assessment }) => assessment);
  if (all.length === 1) return { assessment: all[0], byImage, byGroup };

  const grouped = all.map((assessment) => assessment.byGroup);
  const levels = { ...meanEstimates(all, byImage), byGroup: meanEstimates(grouped, byGroup) };
  const assessment = {
    ...levels,
    calibration: meanCalibration(all.map(({ calibration }) => calibration)),
    ...(all[0].operatingPoint && { operatingPoint: operatingPointOf(levels, decision!) }),
    ...(all[0].abstention && { abstention: meanAbstention(all.map(({ abstention }) => abstention!)) }),
    // A mean could hide that one seed failed.
    warnings: distinct(all.flatMap(({ warnings }) => warnings)).map((warning) => {
      const seeds = repeats.flatMap(([{ seed }], at) => (all[at].warnings.includes(warning) ? seed! : []));
      return `${warning.replace(/\.$/, "")} (seed${seeds.length > 1 ? "s" : ""} ${seeds.join(", ")}).`;
    }),
  };
  return { assessment, byImage, byGroup };
}

export function estimatesOverSeeds(cases: SeededCase[], classes: string[]): Estimates {
  const repeats = splitBySeed(cases);
  return meanEstimates(
    repeats.map((own) => ({
      ...computeMetrics(own, classes),
      groups: groupCount(own),
      ...unknownGrouping(own),
    })),
    repeats.map((own) => estimateScores(own, classes.length)),
  );
}

/** A metric that one seed lacks is null. The confusion's counts need not be whole. */
export function meanMetrics(all: Metrics[]): Metrics {
  const [{ samples, classes, confusion }] = all;
  const scores = combineScores(all, (values) => (values.includes(null) ? null : mean(values as number[])));
  return {
    samples,
    ...(scores as Pick<Metrics, keyof typeof scores>),
    classes,
    confusion: confusion.map((row, y) => row.map((_, x) => mean(all.map((each) => each.confusion[y][x])))),
    undefinedBecause: all.reduce((reasons, each) => ({ ...each.undefinedBecause, ...reasons }), {}),
  };
}

function meanEstimates(all: Omit<Estimates, "intervals">[], bySeed: BySeed): Estimates {
  const intervals = combineScores([scoresOverSeeds(bySeed)], ([{ interval }]) => interval);
  const [{ groups, grouping }] = all;
  return { ...meanMetrics(all), groups, ...(grouping && { grouping }), intervals };
}

function meanCalibration(all: Calibration[]): Calibration {
  const perClass = all[0].perClass.map((_, label) =>
    tabulate(CALIBRATION_METRICS, (name) =>
      overSeeds(
        all.map((each) => bare(each.perClass[label][name], each.intervals.perClass[label][name])),
        [name === "brier" ? 0 : -Infinity, Infinity],
      ),
    ),
  );
  const briers = all.map((each) => bare(each.brier, each.intervals.brier));
  const brier = overSeeds(briers, [0, Infinity]);
  const column = <Key extends keyof Bounded>(key: Key): Record<string, Bounded[Key]>[] =>
    perClass.map((each) => tabulate(CALIBRATION_METRICS, (name) => each[name][key]));
  return {
    brier: brier.value,
    perClass: column("value"),
    intervals: { brier: brier.interval, perClass: column("interval") },
  };
}

function meanAbstention(all: Abstention[]): Abstention {
  const [coverage, accuracy] = (["coverage", "accuracy"] as const).map((share) =>
    overSeeds(
      all.map((each) => bare(each[share], each.intervals[share])),
      [0, 1],
    ),
  );
  return {
    coverage: coverage.value!,
    accuracy: accuracy.value,
    intervals: { coverage: coverage.interval, accuracy: accuracy.interval },
  };
}

/** With no replicates, the seeds are taken to fail on the same groups, which gives the widest interval. */
function bare(value: number | null, interval: Interval | null): Estimate {
  return { value: value ?? NaN, interval, replicates: [] };
}

export function overSeeds(estimates: Estimate[], range: Interval): Bounded {
  const { value, interval } = meanOf(estimates);
  if (Number.isNaN(value)) return { value: null, interval: null };
  const values = estimates.map((each) => each.value);
  return { value, interval: interval && widenedBySpread(interval, values, range) };
}

/** Every metric lies between 0 and 1, but for the loss. */
function withCeilings<To>(tables: BySeed, combine: (estimates: Estimate[], most: number) => To): Scores<To> {
  const losses = tables.map(({ loss }) => loss);
  return { ...combineScores(tables, (each) => combine(each, 1)), loss: combine(losses, Infinity) };
}
