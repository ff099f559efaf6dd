import { boxText } from "./images/boxes.js";
import { distinct, groupBy } from "../collections.js";
import type { ImageSource, Sample } from "./dataset.js";
import { byCodePoint } from "./labels.js";
import { type Entry, placeOf } from "./sources/listing.js";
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

/** Joins the groups that share an image, through any chain of them, under the first of their names. */
export function mergeGroups(samples: Sample[], duplicates: Use[][]): void {
  const joinedTo = new Map<string, string>();
  function finalName(group: string): string {
    const chain: string[] = [];
    for (let next: string | undefined = group; next !== undefined; next = joinedTo.get(next))
      chain.push(next);
    const last = chain[chain.length - 1];
    for (const link of chain.slice(0, -1)) joinedTo.set(link, last);
    return last;
  }
  for (const same of duplicates) {
    const [first, ...others] = distinct(same.map(({ entry }) => finalName(entry.sample.group))).sort(
      byCodePoint,
    );
    for (const other of others) joinedTo.set(other, first);
  }
  for (const sample of samples) sample.group = finalName(sample.group);
}

/** The copies to leave out so that no image is in two parts of a given split. The most held-out ones stay. */
export function leakingCopies(duplicates: Use[][]): Set<Entry> {
  const rank = ({ entry }: Use): number =>
    ["train", "validation", "test"].indexOf(entry.sample.split ?? "train");
  const leaks = duplicates.flatMap((same) => {
    const highest = Math.max(...distinct(same.map(rank)));
    return same.filter((use) => rank(use) < highest);
  });
  return new Set(leaks.map(({ entry }) => entry));
}
