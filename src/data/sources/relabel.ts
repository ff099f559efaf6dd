import { countsOf } from "../../collections.js";
import { InputError, option } from "../../errors.js";
import { counted, quoted, someOf } from "../../phrases.js";
import { classesOf, nameKey, tidy } from "../labels.js";
import type { Entry, Listing } from "./listing.js";

/** Renames, merges and leaves out classes. Each label is mapped once, so two classes can swap names. */
export function relabel(listing: Listing, mapping: Record<string, string>): void {
  const newNames = newNamesOf(mapping);
  const classes = classesOf(listing.entries.map(({ sample }) => sample)).filter((name) => name !== "");
  const kept: Entry[] = [];
  const leftOut: string[] = [];
  for (const entry of listing.entries) {
    const { label } = entry.sample;
    const name = newNames.get(nameKey(label));
    if (name === "") leftOut.push(label);
    else kept.push(entry);
    if (name) entry.sample.label = name;
  }
  listing.entries = kept;
  listing.passedOver += leftOut.length;
  for (const [label, count] of countsOf(leftOut))
    listing.warnings.push(
      `Left out ${counted(count, "sample")} of ${quoted(label)}, as ${option("mapLabel")} says.`,
    );

  // Only a note, since one mapping may serve two hospitals' data.
  const present = new Set(classes.map(nameKey));
  const absent = Object.keys(mapping).filter((name) => !present.has(nameKey(name)));
  if (absent.length > 0 && classes.length > 0) {
    listing.warnings.push(
      `${option("mapLabel")} names ${someOf(absent.map(quoted))}, which no sample has. ` +
        `The data's own labels are ${classes.map(quoted).join(", ")}.`,
    );
  }
}

function newNamesOf(mapping: Record<string, string>): Map<string, string> {
  const newNames = new Map<string, string>();
  for (const [from, to] of Object.entries(mapping)) {
    const earlier = newNames.get(nameKey(from));
    if (earlier !== undefined && nameKey(earlier) !== nameKey(to)) {
      throw new InputError(
        `${option("mapLabel")} maps ${quoted(from)} to both ${quoted(earlier)} and ${quoted(to)}. Keep one.`,
      );
    }
    newNames.set(nameKey(from), tidy(to));
  }
  return newNames;
}
