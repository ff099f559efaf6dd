// What a manifest may have meant, and was not taken to mean.
import { distinct, groupBy } from "../../collections.js";
import { option } from "../../errors.js";
import { counted, quoted } from "../../phrases.js";
import type { Sample } from "../dataset.js";
import { looksLikePatient } from "../groups/patient-columns.js";
import { headingKey, nameKey } from "../labels.js";
import type { ListOptions } from "../reading.js";
import type { Column } from "./columns.js";
import { NO_VALUE } from "./row.js";
import { isSplitHeading } from "./split-column.js";

const BOX_HEADING = /^(bbox|boundingbox|bndbox|roi|rect(angle)?)$/;

export function manifestWarnings(
  name: string,
  roles: Map<Column, number>,
  samples: Sample[],
  options: ListOptions,
): string[] {
  if (options.unlabelled) return [];
  const unread = Object.keys(samples.find(({ columns }) => columns)?.columns ?? {});
  const warnings = roles.has("group")
    ? unread.filter(looksLikePatient).flatMap((heading) => widerGroups(name, heading, samples))
    : [];
  for (const heading of roles.has("split") || options.resplit ? [] : unread.filter(isSplitHeading)) {
    warnings.push(
      `${name}: the column ${quoted(heading)} is not read as the split. To keep it, write train, validation or test in it.`,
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
  return warnings;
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
