import { InputError } from "../../errors.js";
import { headingKey, tidy } from "../labels.js";
import { quoted } from "../../phrases.js";
import { HEADER_ROWS, readSheets, type Sheet } from "./sheets.js";

export const COLUMNS = ["image", "paired", "label", "group", "box", "paired_box"] as const;

export type Column = (typeof COLUMNS)[number];

/** The manifest's own headings for the columns that it names differently. */
export type ColumnNames = Partial<Record<Column, string>>;

/** The part of a manifest that lists samples. */
export interface Table {
  /** The file, with the sheet when there are several. */
  name: string;
  headings: string[];
  positions: Map<Column, number>;
  /** Those below the header that hold anything, under the sheet's own numbers. */
  rows: { number: number; cells: string[] }[];
}

/** What a decoder leaves in place of bytes that are not UTF-8. */
export const UNDECODABLE = "\ufffd";

export async function readTable(path: string, bytes: Uint8Array, names: ColumnNames): Promise<Table> {
  const isHeader = (cells: string[]): boolean => missingColumns(cells, names).length === 0;
  const sheets = await readSheets(path, bytes, isHeader);
  const candidates = sheets.filter(({ rows }) => rows.slice(0, HEADER_ROWS).some(isHeader));
  if (candidates.length === 0) throw new InputError(explainMissingHeader(path, sheets, names));
  if (candidates.length > 1) {
    const listed = candidates.map((sheet) => quoted(sheet.name ?? "")).join(" and ");
    throw new InputError(
      `${path}: the sheets ${listed} each list samples. Save the one to use as its own file.`,
    );
  }

  const [sheet] = candidates;
  const name = sheet.name === undefined ? path : `${path}, sheet ${quoted(sheet.name)}`;
  const headerIndex = sheet.rows.findIndex(isHeader);
  const headings = sheet.rows[headerIndex].map(tidy);
  const keys = headings.map(headingKey);
  const positions = positionsIn(headings, names);
  for (const position of positions.values()) {
    if (keys.lastIndexOf(keys[position]) === position) continue;
    throw new InputError(
      `${name}, row ${headerIndex + 1}: two columns are named ${quoted(headings[position])}. Rename one.`,
    );
  }

  // Files joined end to end repeat their header.
  const repeatsHeader = (cells: string[]): boolean =>
    keys.every((key, at) => headingKey(cells[at] ?? "") === key);
  const rows = sheet.rows
    .map((cells, index) => ({ number: index + 1, cells }))
    .slice(headerIndex + 1)
    .filter(({ cells }) => cells.some((cell) => tidy(cell) !== "") && !repeatsHeader(cells));
  return { name, headings, positions, rows };
}

function positionsIn(cells: string[], names: ColumnNames): Map<Column, number> {
  const keys = cells.map(headingKey);
  const mapped = COLUMNS.flatMap((column) => names[column] ?? []).map(headingKey);
  const positions = new Map<Column, number>();
  for (const column of COLUMNS) {
    const key = headingKey(names[column] ?? column);
    const takenByAnother = names[column] === undefined && mapped.includes(key);
    if (keys.includes(key) && !takenByAnother) positions.set(column, keys.indexOf(key));
  }
  return positions;
}

function missingColumns(cells: string[], names: ColumnNames): Column[] {
  const positions = positionsIn(cells, names);
  const isNeeded = (column: Column): boolean =>
    column === "image" || column === "label" || names[column] !== undefined;
  return COLUMNS.filter((column) => isNeeded(column) && !positions.has(column));
}

function explainMissingHeader(path: string, sheets: Sheet[], names: ColumnNames): string {
  const rows = sheets
    .flatMap((sheet) => sheet.rows.slice(0, HEADER_ROWS))
    .map((cells) => cells.map(tidy).filter((cell) => cell !== ""))
    .filter((cells) => cells.length > 0);
  if (rows.length === 0) return `${path} is empty. A manifest needs the columns "image" and "label".`;

  const known = (cells: string[]): number => positionsIn(cells, names).size;
  const [likeliest] = rows.sort((a, b) => known(b) - known(a) || b.length - a.length);
  const missing = missingColumns(likeliest, names);
  const fix = likeliest.some((heading) => heading.includes(UNDECODABLE))
    ? `The file is not UTF-8: save it as "CSV UTF-8".`
    : `Say which to use with ${missing.map((column) => `--column ${column}=NAME`).join(" ")}.`;
  return (
    `${path} has no column named ${missing.map((column) => quoted(names[column] ?? column)).join(" or ")}. ` +
    `Its columns are ${likeliest.map(quoted).join(", ")}. ${fix}`
  );
}
