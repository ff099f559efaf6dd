import { groupBy } from "../collections.js";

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
  return [...groupBy(cases, ({ label, group }) => `${label} ${group}`).values()].map(meanCase);
}

/** The first of the cases, with the mean probabilities of them all. */
export function meanCase<Each extends Case>(members: Each[]): Each {
  const probabilities = members[0].probabilities.map((_, index) =>
    mean(members.map((member) => member.probabilities[index])),
  );
  return { ...members[0], probabilities };
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}
