import { groupBy } from "../data/collections.js";

/** A prediction beside the truth. `label` and `probabilities` follow one list of classes. */
export interface Case {
  label: number;
  probabilities: number[];
}

export interface GroupedCase extends Case {
  group: string;
}

export function mostLikely(probabilities: number[]): number {
  return probabilities.reduce((best, value, index) => (value > probabilities[best] ? index : best), 0);
}

/** A case for each group, with its images' mean probabilities. A group of several labels gives one for each. */
export function casesByGroup(cases: GroupedCase[]): GroupedCase[] {
  return [...groupBy(cases, ({ label, group }) => `${label} ${group}`).values()].map((members) => ({
    label: members[0].label,
    group: members[0].group,
    probabilities: members[0].probabilities.map((_, index) =>
      mean(members.map(({ probabilities }) => probabilities[index])),
    ),
  }));
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}
