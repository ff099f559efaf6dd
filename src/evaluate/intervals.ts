// 95% intervals from a jackknife's replicates. docs/metrics.md gives the methods and their measured coverage.
import jStat from "jstat";
import { deviation, mean, sum } from "./cases.js";

export type Interval = [low: number, high: number];

/** A statistic of all the groups, and again with each left out in turn. NaN where it is undefined. */
export interface Jackknifed {
  value: number;
  replicates: number[];
}

export interface Estimate extends Jackknifed {
  interval: Interval | null;
}

/** How many independent cases a share may rest on. */
export interface Support {
  /** If each group's images were copies of one another. */
  least: number;
  /** If groups did not matter. */
  most: number;
}

export interface Difference {
  value: number | null;
  interval: Interval | null;
  /** Whether the interval leaves out zero. If not, the data cannot tell the two apart. */
  separated: boolean;
}

const TAIL = 0.025;
const NORMAL_QUANTILE = 1.959964;
/** With this many groups, the belief that a group's images fail together weighs as much as one mistake. */
const DOUBTFUL_GROUPS = 10;

/** Clopper and Pearson's interval at an effective number of cases, after Korn and Graubard. */
export function shareInterval(share: Jackknifed, support: Support): Interval {
  const { value } = share;
  const cases = effectiveCases(share, support);
  // The exact interval allows for a count's whole steps, which are finer when a group has several images.
  const step = support.least / cases / 2;
  const [right, wrong] = [value * cases + 0.5, (1 - value) * cases + 0.5];
  const low = value > 0 ? jStat.beta.inv(TAIL, right - step, wrong + step) : 0;
  const high = value < 1 ? jStat.beta.inv(1 - TAIL, right + step, wrong - step) : 1;
  return [Math.min(low, value), Math.max(high, value)];
}

function effectiveCases({ value, replicates }: Jackknifed, { least, most }: Support): number {
  const variance = covariance(replicates, replicates);
  if (least < 2 || value <= 0 || value >= 1 || Number.isNaN(variance)) return least;
  const measured = Math.min(Math.max((value * (1 - value)) / variance, least), most);
  // A few mistakes cannot show how mistakes cluster, so the estimate leans towards the worst case.
  const [rarer, doubt] = [Math.min(value, 1 - value), DOUBTFUL_GROUPS / least];
  const leaning = (rarer * measured + doubt) / (rarer + doubt / least);
  return Math.max(least, leaning * (NORMAL_QUANTILE / studentQuantile(least)) ** 2);
}

/** Student's interval, for a statistic that is not a share. */
export function studentInterval({ value, replicates }: Jackknifed, groups: number): Interval | null {
  const margin = studentQuantile(Math.max(groups, 2)) * Math.sqrt(covariance(replicates, replicates));
  return Number.isFinite(margin) ? [value - margin, value + margin] : null;
}

/** Student's interval on a log scale, for a mean of positive values that a few large ones dominate. */
export function logInterval(statistic: Jackknifed, groups: number): Interval | null {
  const { value } = statistic;
  const plain = studentInterval(statistic, groups);
  if (!plain || value <= 0) return null;
  const factor = Math.exp((plain[1] - value) / value);
  return [value / factor, value * factor];
}

/** `a` less `b`, from their own intervals and their correlation: Zou and Donner's MOVER. */
export function differenceOf(a: Estimate, b: Estimate): Difference {
  const value = a.value - b.value;
  if (Number.isNaN(value)) return { value: null, interval: null, separated: false };
  if (!a.interval || !b.interval) return { value, interval: null, separated: false };
  const correlation = correlationOf(a, b) || 0;
  const margin = (first: number, second: number): number =>
    Math.sqrt(Math.max(0, first ** 2 + second ** 2 - 2 * correlation * first * second));
  const low = value - margin(a.value - a.interval[0], b.interval[1] - b.value);
  const high = value + margin(a.interval[1] - a.value, b.value - b.interval[0]);
  return { value, interval: [low, high], separated: low > 0 || high < 0 };
}

/** The mean of several estimates on the same groups, by MOVER too. An unknown correlation counts as 1. */
export function meanOf(estimates: Estimate[]): Estimate {
  if (estimates.length === 1) return estimates[0];
  const value = mean(estimates.map((each) => each.value));
  const replicates = estimates[0].replicates.map((_, at) =>
    mean(estimates.map((each) => each.replicates[at])),
  );
  if (estimates.some(({ interval }) => !interval)) return { value, replicates, interval: null };
  const correlations = estimates.map((a) =>
    estimates.map((b) => correlationOf(a, b)).map((each) => (Number.isNaN(each) ? 1 : each)),
  );
  const [below, above] = [0, 1].map((end) => {
    const margins = estimates.map((each) => Math.abs(each.interval![end] - each.value));
    const products = margins.flatMap((a, row) =>
      margins.map((b, column) => correlations[row][column] * a * b),
    );
    return Math.sqrt(Math.max(0, mean(products)));
  });
  return { value, replicates, interval: [value - below, value + above] };
}

/**
 * An interval of the mean of `values`, widened by Student's margin for their spread. Each source of error keeps
 * its own quantile, after Banerjee, since pooled degrees of freedom promise too much with a few values.
 */
export function widenedBySpread([low, high]: Interval, values: number[], [least, most]: Interval): Interval {
  if (values.length < 2) return [low, high];
  const centre = mean(values);
  const margin = (studentQuantile(values.length) * deviation(values)) / Math.sqrt(values.length);
  return [
    Math.max(least, centre - Math.hypot(centre - low, margin)),
    Math.min(most, centre + Math.hypot(high - centre, margin)),
  ];
}

/** NaN if either never varies. */
function correlationOf({ replicates: x }: Jackknifed, { replicates: y }: Jackknifed): number {
  return covariance(x, y) / Math.sqrt(covariance(x, x) * covariance(y, y));
}

function studentQuantile(groups: number): number {
  return jStat.studentt.inv(1 - TAIL, groups - 1);
}

/** The jackknife's estimate, from two statistics' replicates. */
function covariance(a: number[], b: number[]): number {
  // Measured from the first, equal replicates give exactly zero.
  const [x, y] = [a, b].map((values) => values.map((value) => value - values[0]));
  const [centreX, centreY] = [mean(x), mean(y)];
  return (sum(x.map((value, at) => (value - centreX) * (y[at] - centreY))) * (a.length - 1)) / a.length;
}
