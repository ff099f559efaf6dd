// Finds the image, the label, the box and the split in a sheet that names them in its own way.
import { distinct } from "../../collections.js";
import { option } from "../../errors.js";
import { listed, quoted, someOf } from "../../phrases.js";
import { asArgument } from "../arguments.js";
import { parseImageName } from "../dataset.js";
import { looksLikePatient } from "../groups/patient-columns.js";
import { headingKey, tidy, wordsOf } from "../labels.js";
import { splitNamed } from "../sources/listing.js";
import { hasImageExtension, isUnreadablePhoto } from "../sources/files.js";
import { boxesAmong, NO_BOX } from "./box-columns.js";
import type { Column, ColumnNames } from "./columns.js";
import { splitColumnsAmong } from "./split-column.js";
import type { Table } from "./table.js";

const IMAGE_HEADING =
  /^(image|img|photo(graph)?|picture|pic|file|scan|frame|isic)?(file)?(s|id|name|path|index|code)?$/;
const LABEL_HEADING =
  /^(final|true|image)?(label|class(ification)?|diagnos[ie]s?|diagnóstico|diagnostic|dx|category|finding(labels?)?|target|grade|pathology|histo(patho)?logy|groundtruth|outcome|disease|condition|befund|klasse|clase?|classe)(s|name|id|label|code)?$/;
/** These describe a sample without being what a sheet is about, so they are never taken for its label unasked. */
const CIRCUMSTANCE =
  /\b(sex|gender|age|site|hospital|cent(re|er)|device|scanner|scope|side|laterality|view|modality|date|year|fold|split|set|notes?|comments?|source|reader|id|width|height|size)\b/;
const MASK_HEADING = /\b(masks?|segmentation|seg|gt|annotation|thumbnail)\b/;
const ROWS_LOOKED_AT = 2000;

/** For each role, the columns that could play it. A box's four headings are one candidate, joined by commas. */
export type Candidates = Partial<Record<Column, string[]>>;

function namesImage(cell: string): boolean {
  const { path } = parseImageName(tidy(cell));
  return hasImageExtension(path) || isUnreadablePhoto(path);
}

function keyOf(heading: string): string {
  return wordsOf(heading).join("");
}

/** Whether a row is a header with no heading of ours: it has likely ones, or the next row names an image. */
export function mayBeHeader(cells: string[], at: number, rows: string[][]): boolean {
  const keys = cells.map(keyOf).filter(Boolean);
  if (cells.some(namesImage) || keys.length === 0) return false;
  if (keys.some((key) => IMAGE_HEADING.test(key)) && keys.some((key) => LABEL_HEADING.test(key))) return true;
  const next = rows.slice(at + 1).find((row) => row.some((cell) => tidy(cell) !== "")) ?? [];
  // A title above a sheet with no header has fewer cells than the rows have.
  const hasHeadings = next.every(
    (cell, column) => column === 0 || tidy(cell) === "" || tidy(cells[column] ?? "") !== "",
  );
  return hasHeadings && next.some((cell, column) => namesImage(cell) && tidy(cells[column] ?? "") !== "");
}

/** Looks for these roles among the columns that are not `taken`. */
export function candidatesFor(
  roles: Column[],
  { headings, rows }: Pick<Table, "headings" | "rows">,
  taken: string[],
): Candidates {
  const step = Math.ceil(rows.length / ROWS_LOOKED_AT);
  const some = rows.filter(({ fault }, at) => at % step === 0 && !fault);
  const takenKeys = taken.map(headingKey);
  const free = headings
    .map((heading, at) => ({
      heading,
      values: some.map(({ cells }) => tidy(cells[at] ?? "")).filter(Boolean),
    }))
    .filter(({ heading }) => !/^(unnamed: \d+)?$/i.test(heading) && !takenKeys.includes(headingKey(heading)));
  type Free = (typeof free)[number];
  const headingsOf = (...choices: Free[][]): string[] =>
    (choices.find(({ length }) => length > 0) ?? []).map(({ heading }) => heading);

  const files = free.filter(({ values }) => values.filter(namesImage).length > values.length / 2);
  const boxes = boxesAmong(headings.filter((heading) => !takenKeys.includes(headingKey(heading))));
  const rest = free.filter((column) => !files.includes(column) && !boxes.flat().includes(column.heading));
  const mayHoldClasses = ({ heading, values }: Free): boolean =>
    !looksLikePatient(heading) &&
    !CIRCUMSTANCE.test(wordsOf(heading).join(" ")) &&
    !values.every((value) => splitNamed(value));
  const unexplained = rest.filter(mayHoldClasses);
  const repeats = ({ values }: Free): boolean =>
    distinct(values).length > 1 && distinct(values).length <= values.length / 2;
  const labels = rest.filter(({ heading }) => LABEL_HEADING.test(keyOf(heading)));
  const found: Candidates = {
    image: headingsOf(
      files.filter(({ heading }) => !MASK_HEADING.test(wordsOf(heading).join(" "))),
      rest.filter(({ heading }) => keyOf(heading) !== "" && IMAGE_HEADING.test(keyOf(heading))),
    ),
    label: headingsOf(
      labels.filter(({ values }) => values.length > 0),
      labels,
      unexplained.length === 1 ? unexplained.filter(repeats) : [],
    ),
    box: boxes.map((box) => box.join()),
    split: splitColumnsAmong(rest),
  };
  return Object.fromEntries(roles.map((role) => [role, found[role] ?? []]));
}

/** The roles that just one column can play. */
export function certainOf(candidates: Candidates): ColumnNames {
  return Object.fromEntries(
    Object.entries(candidates).flatMap(([role, headings]) =>
      headings.length === 1 ? [[role, headings[0]]] : [],
    ),
  );
}

export function describeGuesses(sheet: string, guessed: ColumnNames): string[] {
  const taken = Object.entries(guessed).map(([role, heading]) => `${quoted(heading)} as the ${role}`);
  const whole = guessed.box ? `, and ${option("column", `box=${NO_BOX}`)} keeps the images whole` : "";
  const anew = guessed.split ? ` ${option("resplit")} sets the split aside.` : "";
  return taken.length > 0
    ? [`Read ${sheet} with ${listed(taken)}. ${option("column")} changes that${whole}.${anew}`]
    : [];
}

/** What to say of the roles that several columns could play. */
export function explainDoubts(sheet: string, candidates: Candidates): string[] {
  return Object.entries(candidates)
    .filter(([, headings]) => headings.length > 1)
    .map(
      ([role, headings]) =>
        `${sheet} has no column named ${quoted(role)}, and it may be any of ${someOf(headings.map(quoted))}. Give the same command again with one of:` +
        headings.map((heading) => `\n    ${option("column", asArgument(`${role}=${heading}`))}`).join("") +
        (role === "split" ? `\n    ${option("resplit")}  to use none` : ""),
    );
}
