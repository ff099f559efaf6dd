import { distinct } from "../../collections.js";
import { option } from "../../errors.js";
import { counted, quoted } from "../../phrases.js";
import { isRunGroup } from "../groups/grouping.js";
import type { Splits } from "./splits.js";

/** With fewer groups than this, one patient moves a class's recall by a quarter or more. */
const FEWEST_TO_SCORE = 5;

/** Names each class that a held-out part lacks, or holds too little of to score. */
export function smallClassWarnings(splits: Splits, classes: string[]): string[] {
  const parts = (["validation", "test"] as const).filter((part) => splits[part].length > 0);
  return classes.flatMap((name) => {
    const groupsIn = (part: keyof Splits): number =>
      // A run holds several patients, and a class has few runs however large it is.
      distinct(
        splits[part]
          .filter(({ label }) => label === name)
          .map((sample) => (isRunGroup(sample.group) ? sample : sample.group)),
      ).length;
    const fix = `Add more of it, or merge it or leave it out with ${option("mapLabel")}.`;
    const lacking = parts.filter((part) => groupsIn(part) === 0);
    if (lacking.length > 0) {
      return (
        `The class ${quoted(name)} is too small to split: it has ${counted(groupsIn("train"), "group")} for training ` +
        `and none for ${lacking.join(" or ")}, so it is not scored there. ${fix}`
      );
    }
    const few = parts
      .filter((part) => groupsIn(part) < FEWEST_TO_SCORE)
      .map((part) => `${counted(groupsIn(part), "group")} for ${part}`);
    if (few.length > 0)
      return `The class ${quoted(name)} is too small to score well, with ${few.join(" and ")}. ${fix}`;
    return groupsIn("train") === 1
      ? `The class ${quoted(name)} has a single group, too few to split or score. ${fix}`
      : [];
  });
}
