// Results for each value of a column of the sheet, such as the site or the scope.
import { groupBy } from "../collections.js";
import type { Sample } from "../data/dataset.js";
import { byCodePoint, columnValues } from "../data/labels.js";
import type { Estimates } from "./assessment.js";
import { groupCount } from "./cases.js";
import { estimatesOverSeeds, type SeededCase } from "./seeds.js";

export interface Subgroup extends Estimates {
  column: string;
  /** Empty for the samples that have none. */
  value: string;
}

/** A value that fewer groups share could stand for a person. */
export const FEWEST_ANONYMOUS_GROUPS: number = 5;
const POOLED = "(rare values)";

/** `samples` has one for each case. `anonymous` pools the values that few groups share. */
export function subgroupsOf(
  cases: SeededCase[],
  samples: Sample[],
  { classes, by, anonymous }: { classes: string[]; by: string[]; anonymous?: boolean },
): Subgroup[] {
  return by.flatMap((column) => {
    const values = columnValues(samples, column);
    const marked = cases.map((each, at) => ({ ...each, value: values[at] }));
    if (anonymous) {
      for (const members of groupBy(marked, ({ value }) => value).values())
        if (groupCount(members) < FEWEST_ANONYMOUS_GROUPS) for (const each of members) each.value = POOLED;
    }
    return [...groupBy(marked, ({ value }) => value)]
      .sort(([a], [b]) => byCodePoint(a, b))
      .map(([value, members]) => ({ column, value, ...estimatesOverSeeds(members, classes) }));
  });
}
