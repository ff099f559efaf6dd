import { option } from "../../errors.js";
import { tidy } from "../labels.js";
import { type Entry, type Listing, placeOf } from "./listing.js";

/**
 * What the pattern captures of a file's name, or all that it matches if it captures nothing. A pattern with a
 * slash may also take in the folders above the file, as few as it needs.
 */
export function groupInName(path: string, pattern: RegExp): string | undefined {
  const names = path.normalize().split(/[\\/]/);
  const most = pattern.source.includes("/") ? names.length : 1;
  for (let count = 1; count <= most; count++) {
    const match = pattern.exec(names.slice(-count).join("/"));
    if (match)
      return tidy(match.length > 1 ? match.slice(1).filter(Boolean).join("-") : match[0]) || undefined;
  }
  return undefined;
}

/** By the pattern that a model's own groups came from, if the data names none and every name fits it. */
export function groupAsLearnt({ entries, readings }: Listing, groupFrom: string): void {
  const pattern = new RegExp(groupFrom);
  if (!entries.every(({ sample }) => sample.group === "" && groupInName(sample.image.path, pattern))) return;
  groupByNames(entries, groupFrom);
  readings.push(`Found the groups as the model's own were found, with ${option("groupFrom", groupFrom)}.`);
}

/** Replaces whatever groups the entries had. */
export function groupByNames(entries: Entry[], groupFrom: string): void {
  const pattern = new RegExp(groupFrom);
  for (const { sample, problems } of entries) {
    if (sample.image.path === "") continue;
    sample.group = groupInName(sample.image.path, pattern) ?? "";
    if (sample.group !== "") continue;
    problems.push(
      `${placeOf(sample)}: ${option("groupFrom", groupFrom)} finds no group in this name. Change the pattern, or rename the file.`,
    );
  }
}
