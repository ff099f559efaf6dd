// The split that the data brings, which may have one patient on both sides.
import { countsOf, distinct, groupBy } from "../../collections.js";
import { option } from "../../errors.js";
import { counted, quoted, someOf } from "../../phrases.js";
import type { Sample } from "../dataset.js";
import { isUnknownPatient } from "../groups/grouping.js";
import type { Listing } from "../sources/listing.js";

/** A split that would lose more of its training samples was drawn by image, or its sides reuse ids. */
const MOST_LOST = 0.25;

const PARTS = ["train", "validation", "test"];

export interface Mending {
  leftOut: Set<Sample>;
  warnings: string[];
  problems: string[];
}

/** From 0 for training to 2 for the test. */
export function heldOutRank({ split = "train" }: Sample): number {
  return PARTS.indexOf(split);
}

/** Passes over all but the test part, or the validation part if there is no test. */
export function keepHeldOutPart(listing: Listing): void {
  const { entries } = listing;
  const highest = Math.max(0, ...distinct(entries.map(({ sample }) => heldOutRank(sample))));
  // A sample with no split, as from a second sheet, was given to be scored.
  listing.entries = entries.filter(({ sample }) => !sample.split || heldOutRank(sample) === highest);
  const others = entries.length - listing.entries.length;
  if (others === 0) return;
  listing.passedOver += others;
  listing.readings.push(
    `Took the ${PARTS[highest]} part of the data's own split, and passed over ${counted(others, "other sample")}. ${option("resplit")} takes them all.`,
  );
}

/** Keeps each group only in its most held-out part, so that the test stays as it was given. */
export function mendGivenSplit(samples: Sample[]): Mending {
  const leaking = [...groupBy(samples, ({ group }) => group).values()].flatMap((members) => {
    const highest = Math.max(...distinct(members.map(heldOutRank)));
    return members.filter((sample) => heldOutRank(sample) < highest);
  });
  if (leaking.length === 0) return { leftOut: new Set(), warnings: [], problems: [] };

  const straddling = Array.from(
    groupBy(leaking, ({ group }) => group),
    ([group, [{ origin }]]) => (isUnknownPatient(group) ? `that of ${origin}` : quoted(group)),
  );
  const finding = `The data's own split has ${counted(straddling.length, "group")} on both sides: ${someOf(straddling)}.`;
  const [training, lost] = [samples, leaking].map((some) =>
    some.filter((sample) => heldOutRank(sample) === 0),
  );
  const [had, loses] = [training, lost].map((some) => countsOf(some.map(({ label }) => label)));
  const losesClass = [...loses].some(([label, count]) => count === had.get(label));
  if (losesClass || lost.length > MOST_LOST * training.length) {
    const problem =
      `${finding} That flatters held-out scores, and mending it would cost ${lost.length} of ${counted(training.length, "training sample")}. ` +
      `Draw a new split by group with ${option("resplit")}. If those are not the same patients, say who is with ` +
      `${option("column", "group=NAME")}, ${option("groupFrom")} or ${option("independent")}.`;
    return { leftOut: new Set(), warnings: [], problems: [problem] };
  }
  const warning =
    `${finding} Each stays where it is held out, and passed over on the other side are ` +
    `${counted(leaking.length, "sample")}: ${someOf(leaking.map(({ origin }) => origin))}. ${option("resplit")} draws a new split of all.`;
  return { leftOut: new Set(leaking), warnings: [warning], problems: [] };
}
