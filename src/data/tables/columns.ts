// Which of a manifest's columns says what.
import { InputError, option } from "../../errors.js";
import { quoted } from "../../phrases.js";
import { headingKey } from "../labels.js";
import { boxHeadings, NO_BOX } from "./box-columns.js";
import { type HeaderRule, positionOf, type Table } from "./table.js";

export const COLUMNS = ["image", "paired", "label", "group", "box", "paired_box", "split", "pair"] as const;

/** The heading alone does not give these their role, since a sheet may have such a column for another purpose. */
const ON_REQUEST: Column[] = ["split", "pair"];

export type Column = (typeof COLUMNS)[number];

/** The manifest's own headings for the columns that it names differently. */
export type ColumnNames = Partial<Record<Column, string>>;

/** What a decoder leaves in place of bytes that are not UTF-8. */
export const UNDECODABLE = "\ufffd";

/** A column to look for. One with no role is named by another option. */
export interface Wanted {
  heading: string;
  role?: Column;
  needed: boolean;
}

/** The heading of each role. The needed ones, and those that the user names, must be there. */
export function wantedColumns(names: ColumnNames, needed: Column[]): Wanted[] {
  const taken = Object.values(names).map(headingKey);
  return COLUMNS.flatMap((role): Wanted | Wanted[] => {
    const heading = names[role];
    if (role === "box" && heading === NO_BOX) return [];
    const sides = role === "box" && boxHeadings(heading);
    if (sides) return sides.map((side) => ({ heading: side, needed: true }));
    if (heading !== undefined) return { heading, role, needed: true };
    const isRead = needed.includes(role) || !(ON_REQUEST.includes(role) || taken.includes(headingKey(role)));
    return isRead ? { heading: role, role, needed: needed.includes(role) } : [];
  });
}

export function presentIn(cells: string[], wanted: Wanted[]): Wanted[] {
  const keys = cells.map(headingKey);
  return wanted.filter(({ heading }) => keys.includes(headingKey(heading)));
}

function missingFrom(cells: string[], wanted: Wanted[]): Wanted[] {
  const present = presentIn(cells, wanted);
  return wanted.filter((column) => column.needed && !present.includes(column));
}

/** A manifest's header has every needed column, or any of them when other sheets will bring the rest. */
export function manifestHeader(path: string, wanted: Wanted[], holds: "every" | "some"): HeaderRule {
  const known = (cells: string[]): number => presentIn(cells, wanted).length;
  return {
    isHeader: (cells) => (holds === "every" ? missingFrom(cells, wanted).length === 0 : known(cells) > 0),
    explain: (rows) =>
      explainMissing(path, rows.sort((a, b) => known(b) - known(a) || b.length - a.length)[0], wanted),
  };
}

/** Where each role is. Throws if a needed column is missing. */
export function rolesIn(table: Table, wanted: Wanted[]): Map<Column, number> {
  const headings = table.headings.filter((heading) => heading !== "");
  if (missingFrom(headings, wanted).length > 0) {
    const name = table.sheets.map((sheet) => sheet.name).join(" joined to ");
    throw new InputError(explainMissing(name, headings, wanted));
  }
  const roles = new Map<Column, number>();
  for (const { role, heading } of wanted) {
    const position = positionOf(table, heading);
    if (role && position !== undefined) roles.set(role, position);
  }
  return roles;
}

function explainMissing(name: string, headings: string[], wanted: Wanted[]): string {
  const missing = missingFrom(headings, wanted);
  const fixes = missing.flatMap(({ role }) => (role ? option("column", `${role}=NAME`) : []));
  let fix = fixes.length > 0 ? `Say which to use with ${fixes.join(" ")}.` : "Name one of those.";
  if (missing.some(({ role, heading }) => role === "label" && heading === role))
    fix += ` Labels can also come from another sheet (${option("join")}) or from a column for each class (${option("oneHot")}).`;
  if (missing.some(({ role, heading }) => role === "paired" && heading === role))
    fix += ` If the sheet's one image is of the paired kind, read it with ${option("modality", "image")}.`;
  if (headings.some((heading) => heading.includes(UNDECODABLE)))
    fix = `The file is not UTF-8: save it as "CSV UTF-8".`;
  return (
    `${name} has no column named ${missing.map(({ heading }) => quoted(heading)).join(" or ")}. ` +
    `Its columns are ${headings.map(quoted).join(", ")}. ${fix}`
  );
}
