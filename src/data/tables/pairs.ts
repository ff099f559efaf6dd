// Makes pairs of a sheet that has a row for each image.
import { groupBy } from "../../collections.js";
import { option } from "../../errors.js";
import { counted, quoted, someOf } from "../../phrases.js";
import { nameKey } from "../labels.js";
import { emptyListing, type Entry, type Listing } from "../sources/listing.js";

/** One row, before it has met its partner. */
export interface Half {
  entry: Entry;
  /** What it shares with its partner. Empty if the row has a problem there. */
  key: string;
  isPaired: boolean;
}

/** Gives each ordinary row the image of the paired row with its key. A pair counts as one sample. */
export function pairUp(halves: Half[]): Listing {
  const listing = emptyListing();
  const [alone, orphans]: string[][] = [[], []];
  const byKey = groupBy(halves, (half) => nameKey(half.key) || half);
  for (const same of byKey.values()) {
    const [ordinary, paired] = [false, true].map((kind) =>
      same.filter(({ isPaired }) => isPaired === kind).map(({ entry }) => entry),
    );
    if (ordinary.length === 0) {
      orphans.push(...paired.map(({ sample }) => sample.origin));
      listing.problems.push(...paired.flatMap(({ problems }) => problems));
    } else if (paired.length === 0) alone.push(...ordinary.map(({ sample }) => sample.origin));
    else if (same.length === 2) attach(ordinary[0], paired[0]);
    else {
      for (const { sample, problems } of ordinary) {
        problems.push(
          `${sample.origin}: ${quoted(same[0].key)} has ${counted(ordinary.length, "ordinary image")} and ` +
            `${counted(paired.length, "paired one")}, so there is no telling which belong together. ` +
            `Name the column that a pair shares with ${option("column", "pair=NAME")}.`,
        );
      }
    }
  }
  listing.entries = halves.filter(({ isPaired }) => !isPaired).map(({ entry }) => entry);
  listing.passedOver = orphans.length;
  if (alone.length > 0)
    listing.warnings.push(
      `No paired row belongs to ${counted(alone.length, "image")}, used without a pair: ${someOf(alone)}.`,
    );
  if (orphans.length > 0)
    listing.warnings.push(
      `Passed over ${counted(orphans.length, "paired image")} with no ordinary one: ${someOf(orphans)}.`,
    );
  return listing;
}

function attach(entry: Entry, partner: Entry): void {
  const { sample, problems } = entry;
  sample.paired = partner.sample.image;
  problems.push(...partner.problems);
  if (partner.unfound) entry.unfound = [...(entry.unfound ?? []), ...partner.unfound];
  for (const field of ["label", "group", "split"] as const) {
    const [here = "", there = ""] = [sample[field], partner.sample[field]];
    if (here === "" || there === "" || nameKey(here) === nameKey(there)) continue;
    problems.push(
      `${sample.origin}: its ${field} is ${quoted(here)}, and its pair's at ${partner.sample.origin} is ${quoted(there)}. Correct one.`,
    );
  }
}
