// How far the groups can be taken for patients. It is read from the samples alone, so a manifest carries it along.
import { distinct } from "../../collections.js";
import { option } from "../../errors.js";
import { counted } from "../../phrases.js";
import type { Sample } from "../dataset.js";
import { isLoneGroup } from "../sources/listing.js";

/**
 * `named` groups are the user's own, and `inferred` ones were found in the data. With `unknown`, some groups are mere
 * files or runs of neighbouring names, so one patient may be in several.
 */
export type Grouping = "named" | "inferred" | "unknown";

/** The column that says what a sample's group was inferred from, such as `the file names`. */
export const INFERRED_FROM = "group inferred from";

export const UNKNOWN_PATIENTS_RISK: string =
  "If one has several images, scores may be too high and intervals too narrow.";

type Grouped = Pick<Sample, "group" | "columns">;

/** The group of a file that is its own patient on the user's word. */
export function independentGroup(digest: string): string {
  return `file-${digest.slice(0, 16)}`;
}

/** The group of several files whose patients are unknown, named after the content of one of them. */
export function runGroup(digest: string): string {
  return `run-${digest.slice(0, 16)}`;
}

/** Whether the group is a run of files, which are held out together but need not show one patient. */
export function isRunGroup(group: string): boolean {
  return /^run-[\da-f]{16}$/.test(group);
}

export function isUnknownPatient(group: string): boolean {
  return group === "" || isLoneGroup(group) || isRunGroup(group);
}

/** Predictions have groups and no columns, so they tell only whether it is `unknown`. */
export function groupingOf(samples: readonly Grouped[]): Grouping {
  if (samples.some(({ group }) => isUnknownPatient(group))) return "unknown";
  return inferredFrom(samples).length > 0 ? "inferred" : "named";
}

/** What the groups were inferred from, as phrases for a sentence. Empty if none was. */
export function inferredFrom(samples: readonly Grouped[]): string[] {
  return distinct(samples.flatMap(({ columns }) => columns?.[INFERRED_FROM] || []));
}

/** The caveat that goes with any score of these samples, or nothing if their patients are known. It names no file. */
export function unknownPatientsCaveat(samples: readonly Grouped[]): string[] {
  const unknown = samples.filter(({ group }) => isUnknownPatient(group)).length;
  if (unknown === 0) return [];
  const extent = unknown < samples.length ? ` for ${unknown} of ${counted(samples.length, "image")}` : "";
  return [`Patients are unknown${extent}. ${UNKNOWN_PATIENTS_RISK}`];
}

/** To follow a complaint of too few groups, where they are not the user's own. */
export function regroupingAdvice(samples: readonly Grouped[]): string {
  const wereJoined = inferredFrom(samples).length > 0 || samples.some(({ group }) => isRunGroup(group));
  return wereJoined
    ? ` The groups were inferred: if each file is another patient's, pass ${option("independent")}.`
    : "";
}

/** That caveat, with the ways to lift it. */
export function unknownPatientsWarnings(samples: readonly Grouped[]): string[] {
  return unknownPatientsCaveat(samples).map(
    (caveat) =>
      `${caveat} Name them in a sheet's patient column or with ${option("groupFrom")}, ` +
      `or pass ${option("independent")} if each file is another patient's.`,
  );
}
