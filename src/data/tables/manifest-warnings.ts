// What a manifest may have meant, and was not taken to mean.
import { distinct, groupBy } from "../../collections.js";
import { option } from "../../errors.js";
import { counted, quoted, someOf } from "../../phrases.js";
import type { Sample } from "../dataset.js";
import { looksLikePatient } from "../groups/patient-columns.js";
import { headingKey, nameKey, wordsOf } from "../labels.js";
import { infers, type ListOptions } from "../reading.js";
import type { Column } from "./columns.js";
import { NO_VALUE } from "./row.js";
import { isSplitHeading } from "./split-column.js";

const BOX_HEADING = /^(bbox|boundingbox|bndbox|roi|rect(angle)?)$/;
const FLAG_HEADING = /^is (train|val|valid|validation|test|holdout)$/;

export function manifestWarnings(
  name: string,
  roles: Map<Column, number>,
  samples: Sample[],
  options: ListOptions,
): string[] {
  if (options.unlabelled) return [];
  const unread = unreadIn(samples);
  const warnings = roles.has("group")
    ? unread.filter(looksLikePatient).flatMap((heading) => widerGroups(name, heading, samples))
    : [];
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

/** A column that seems to hold some rows out, in a way that is not understood. Training on them could not be undone. */
export function unreadSplits(
  name: string,
  roles: Map<Column, number>,
  samples: Sample[],
  options: ListOptions,
): string[] {
  if (roles.has("split") || options.resplit || options.unlabelled || options.heldOutOnly || !infers(options))
    return [];
  return unreadIn(samples)
    .filter((heading) => isSplitHeading(heading) || FLAG_HEADING.test(wordsOf(heading).join(" ")))
    .flatMap((heading) => {
      const values = distinct(samples.flatMap(({ columns }) => columns?.[heading] || []));
      if (values.length < 2) return [];
      return (
        `${name}: the column ${quoted(heading)} seems to split the data, but holds ${someOf(values.map(quoted))}. ` +
        `To keep its split, write train, validation or test in it. To draw a new one, pass ${option("resplit")}.`
      );
    });
}

function unreadIn(samples: Sample[]): string[] {
  return Object.keys(samples.find(({ columns }) => columns)?.columns ?? {});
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
