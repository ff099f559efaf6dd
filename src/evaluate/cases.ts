import { groupBy } from "../collections.js";
import { isRunGroup } from "../data/groups/grouping.js";
import type { Predicted } from "./decision.js";

/** A prediction beside the truth. `label` and `probabilities` follow one list of classes. */
export interface Case extends Predicted {
  label: number;
}

export interface GroupedCase extends Case {
  group: string;
}

/**
 * A case for each group, with its images' mean probabilities. A group of several labels gives one for each. A run of
 * files is no patient, and its mean would flatter the model, so its images stay apart.
 */
export function casesByGroup(cases: GroupedCase[]): GroupedCase[] {
  const keyOf = (each: GroupedCase): unknown =>
    isRunGroup(each.group) ? each : `${each.label} ${each.group}`;
  return [...groupBy(cases, keyOf).values()].map(meanCase);
}

/** The first of the cases, with the mean probabilities of them all. */
export function meanCase<Each extends Case>(members: Each[]): Each {
  const probabilities = members[0].probabilities.map((_, index) =>
    mean(members.map((member) => member.probabilities[index])),
  );
  return { ...members[0], probabilities };
}

export function groupCount(members: { group: string }[]): number {
  return new Set(members.map(({ group }) => group)).size;
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}

/** The sample standard deviation. */
export function deviation(values: number[]): number {
  const centre = mean(values);
  return Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1));
}

export function weightedMean(values: number[]): (weights: Float64Array) => number {
  return (weights) =>
    values.reduce((total, value, at) => total + weights[at] * value, 0) / weights.reduce((a, b) => a + b, 0);
}
