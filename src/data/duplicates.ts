import { boxText } from "./images/boxes.js";
import { distinct, groupBy } from "../collections.js";
import type { ImageSource } from "./dataset.js";
import { type Entry, placeOf } from "./sources/listing.js";
import { heldOutRank } from "./splits/given-split.js";
import { quoted } from "../phrases.js";

/** One sample's use of an image file. */
export interface Use {
  entry: Entry;
  source: ImageSource;
}

export function whereUsed({ entry: { sample }, source }: Use): string {
  return placeOf(sample, source);
}

/** The sets of samples that share a file's bytes, leaving aside one group's different boxes or frames of one file. */
export function findDuplicates(uses: Use[]): Use[][] {
  return [...groupBy(uses, ({ source }) => source.digest).values()]
    .map((same) => [...groupBy(same, ({ entry }) => entry).values()].map(([first]) => first))
    .filter(
      (same) =>
        distinct(same.map(({ entry }) => entry.sample.group)).length > 1 || byCut(same).length < same.length,
    );
}

function byCut(uses: Use[]): Use[][] {
  return [...groupBy(uses, ({ source }) => `${source.frame} ${boxText(source.box)}`).values()];
}

/** Gives a problem to each sample whose very pixels have another label elsewhere. */
export function reportConflictingLabels(duplicates: Use[][]): void {
  for (const same of duplicates.flatMap(byCut)) {
    const oneOfEach = [...groupBy(same, ({ entry }) => entry.sample.label).values()].map(([first]) => first);
    for (const use of same) {
      const { label } = use.entry.sample;
      const other = oneOfEach.find(({ entry }) => entry.sample.label !== label);
      if (!other) continue;
      use.entry.problems.push(
        `${whereUsed(use)}: this image is labelled ${quoted(label)} here and ${quoted(other.entry.sample.label)} ` +
          `at ${whereUsed(other)}. Correct the label or remove one of them.`,
      );
    }
  }
}

/** The copies to leave out so that no image is in two parts of a given split. The most held-out ones stay. */
export function leakingCopies(duplicates: Use[][]): Set<Entry> {
  const rank = ({ entry }: Use): number => heldOutRank(entry.sample);
  const leaks = duplicates.flatMap((same) => {
    const highest = Math.max(...distinct(same.map(rank)));
    return same.filter((use) => rank(use) < highest);
  });
  return new Set(leaks.map(({ entry }) => entry));
}
