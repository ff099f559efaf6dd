// The column of a sheet that says train, validation or test.
import { distinct } from "../../collections.js";
import type { Sample } from "../dataset.js";
import { wordsOf } from "../labels.js";
import { splitNamed } from "../sources/listing.js";

const OTHER_NAMES = new Map<string, Sample["split"]>([
  ["trainval", "train"],
  ["dev", "validation"],
  ["tune", "validation"],
  ["tuning", "validation"],
  ["validate", "validation"],
  ["holdout", "test"],
  ["heldout", "test"],
]);

export function isSplitHeading(heading: string): boolean {
  return /^((data(set)?|official) ?)?(split|subset|partition)$/.test(wordsOf(heading).join(" "));
}

/** The part that a cell such as `Train`, `test set` or `hold-out` stands for. */
export function splitInCell(cell: string): Sample["split"] {
  const name = wordsOf(cell)
    .join("")
    .replace(/(set|data)$/, "");
  return splitNamed(name) ?? OTHER_NAMES.get(name);
}

/**
 * Those that are headed so and name a part, or else those that hold nothing but parts. A stray value in the first
 * kind is then reported with its row, and does not undo the split.
 */
export function splitColumnsAmong(columns: { heading: string; values: string[] }[]): string[] {
  const headed = columns.filter(({ heading, values }) => isSplitHeading(heading) && values.some(splitInCell));
  const filled = columns.filter(({ values }) => {
    const parts = values.flatMap((value) => splitInCell(value) ?? []);
    return distinct(parts).length > 1 && parts.length >= 0.8 * values.length;
  });
  return (headed.length > 0 ? headed : filled).map(({ heading }) => heading);
}
