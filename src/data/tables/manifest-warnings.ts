// What a manifest may have meant, and was not taken to mean.
import { distinct, groupBy } from "../../collections.js";
import { option } from "../../errors.js";
import { counted, quoted, someOf } from "../../phrases.js";
import type { Sample } from "../dataset.js";
import { headingKey, nameKey } from "../labels.js";
import type { ListOptions } from "../reading.js";
import { splitNamed } from "../sources/listing.js";
import type { Column } from "./columns.js";
import { NO_VALUE } from "./row.js";

const PATIENT_HEADING =
  /^(patient|pat|pt|p|subject|participant|person|case|lesion|polyp|slide|specimen|exam|study|video|mrn)(id|no\.?|nr\.?|num|number|code|name|#)?$/;
const BOX_HEADING = /^(bbox|boundingbox|bndbox|roi|rect(angle)?)$/;
const SPLIT_HEADING = /^(split|subset|partition)$/i;

export function looksLikePatient(heading: string): boolean {
  return PATIENT_HEADING.test(headingKey(heading));
}

export function manifestWarnings(
  name: string,
  roles: Map<Column, number>,
  samples: Sample[],
  options: ListOptions,
): string[] {
  if (options.unlabelled) return [];
  const unread = Object.keys(samples.find(({ columns }) => columns)?.columns ?? {});
  const valuesOf = (heading: string): string[] =>
    distinct(samples.map(({ columns }) => columns?.[heading] ?? "")).filter(Boolean);
  const patients = unread.filter(looksLikePatient);
  const warnings: string[] = [];

  if (roles.has("group"))
    warnings.push(...patients.flatMap((heading) => widerGroups(name, heading, samples)));
  else if (!options.groupFrom)
    warnings.push(
      `${name} has no group column, so one patient's images may fall on both sides of a split. ${groupAdvice(patients, unread)}`,
    );

  for (const heading of roles.has("split") ? [] : unread) {
    const values = valuesOf(heading);
    if (!SPLIT_HEADING.test(heading) && !(values.length > 1 && values.every((value) => splitNamed(value))))
      continue;
    warnings.push(
      `${name}: the column ${quoted(heading)} is not read, and it looks like a split. To keep it, use ${option("column", `split=${heading}`)}.`,
    );
  }
  const box = unread.find((heading) => BOX_HEADING.test(headingKey(heading)));
  if (box && !options.columns?.box && !samples.some(({ image }) => image.box)) {
    warnings.push(
      `${name}: the column ${quoted(box)} is not read, since a box may be written in several ways. If it holds x,y,w,h in pixels, use ${option("column", `box=${box}`)}.`,
    );
  }
  if (!roles.has("paired_box") && samples.some(({ image, paired }) => image.box && paired && !paired.box))
    warnings.push(`${name} has boxes but no paired_box column, so the paired images are used whole.`);
  for (const column of ["label", "group"] as const) {
    for (const value of distinct(samples.map((sample) => sample[column])).filter((each) =>
      NO_VALUE.test(each),
    ))
      warnings.push(
        `${name}: ${quoted(value)} is read as a ${column} like any other. If it means unknown, fill it in or delete those rows.`,
      );
  }
  return warnings;
}

function groupAdvice(patients: string[], unread: string[]): string {
  if (patients.length > 0)
    return `The column ${quoted(patients[0])} looks like one: use ${option("column", `group=${patients[0]}`)}.`;
  if (unread.length > 0)
    return `If one of ${someOf(unread.map(quoted))} names the patient, use ${option("column", "group=NAME")}.`;
  return `Add one that names the patient, or take it from the files' names with ${option("groupFrom")}.`;
}

/** A patient with several lesions is in several groups if the group is the lesion. */
function widerGroups(name: string, heading: string, samples: Sample[]): string[] {
  const spread = [...groupBy(samples, ({ columns }) => columns?.[heading] ?? "")].filter(
    ([value, members]) =>
      value !== "" &&
      !NO_VALUE.test(value) &&
      distinct(members.map(({ group }) => nameKey(group))).length > 1,
  );
  if (spread.length === 0) return [];
  return [
    `${name}: the column ${quoted(heading)} looks like a patient, and has ${counted(spread.length, "value")} in several groups, ` +
      `which a split may part. If it is one, use ${option("column", `group=${heading}`)}.`,
  ];
}
