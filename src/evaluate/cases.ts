import { groupBy } from "../collections.js";
import { isRunGroup } from "../data/groups/grouping.js";
import { forMeanOf, type Predicted } from "./decision.js";

/** A prediction beside the truth. `label` and `probabilities` follow one list of classes. */
export interface Case extends Predicted {
  label: number;
}

export interface GroupedCase extends Case {
  group: string;
  /** Its image's out-of-distribution score, if the model can give one. */
  outOfDistribution?: number;
}

/**
 * A case for each group, with its images' mean probabilities. A group of several labels gives one for each. A run of
 * files is no patient, and its mean would flatter the model, so its images stay apart.
 */
export function casesByGroup(cases: GroupedCase[]): GroupedCase[] {
  const keyOf = (each: GroupedCase): unknown =>
    isRunGroup(each.group) ? each : `${each.label} ${each.group}`;
  return [...groupBy(cases, keyOf).values()].map((members) => {
    const { rule } = members[0];
    return { ...meanCase(members), ...(rule && { rule: forMeanOf(members.length, rule) }) };
  });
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

/** A key for each member's patient. A run of files holds several patients, so each of its images counts as one. */
export function patientsOf(members: { group: string }[]): (string | number)[] {
  return members.map(({ group }, at) => (isRunGroup(group) ? at : group));
}

export function patientCount(members: { group: string }[]): number {
  return new Set(patientsOf(members)).size;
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
