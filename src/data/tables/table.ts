import { InputError } from "../../errors.js";
import { quoted } from "../../phrases.js";
import { headingKey, tidy } from "../labels.js";
import { HEADER_ROWS, type IsHeader, readSheets, type Sheet } from "./sheets.js";

/** The rows below a sheet's header, with those of any sheets joined to it on their right. */
export interface Table {
  /** Each one's file, with its sheet when there are several, and the position of its first column. */
  sheets: { name: string; start: number; headerRow: number }[];
  headings: string[];
  rows: TableRow[];
}

export interface TableRow {
  /** Its number in each of the sheets. */
  numbers: number[];
  cells: string[];
  /** Why its cells cannot be trusted. */
  fault?: string;
}

/** How to know a table's header. */
export interface HeaderRule {
  isHeader: IsHeader;
  /** Tried if no row passes that. */
  mayBeHeader?: IsHeader;
  /** Why none of these rows, the first that hold anything, is one. */
  explain(rows: string[][]): string;
}

/** A further line, within a cell, that has both a separator and an image's name. */
const SWALLOWED_ROW = /[\r\n](?=.*[,;\t|]).*\.(png|jpe?g|bmp|tiff?|webp|dcm)\b/i;

export async function readTable(path: string, bytes: Uint8Array, rule: HeaderRule): Promise<Table> {
  const { isHeader, mayBeHeader = isHeader } = rule;
  const sheets = await readSheets(path, bytes, (...row) => isHeader(...row) || mayBeHeader(...row));
  const test = sheets.some((sheet) => headerRowOf(sheet, isHeader)) ? isHeader : mayBeHeader;
  const sheet = sheetWithHeader(path, sheets, { ...rule, isHeader: test });
  const name = sheet.name === undefined ? path : `${path}, sheet ${quoted(sheet.name)}`;
  const headerRow = headerRowOf(sheet, test);
  const headings = sheet.rows[headerRow - 1].map(tidy);
  const keys = headings.map(headingKey);
  // Files joined end to end repeat their header.
  const repeatsHeader = (cells: string[]): boolean =>
    keys.every((key, at) => headingKey(cells[at] ?? "") === key);
  const rows = sheet.rows.flatMap((cells, index) =>
    index < headerRow || cells.every((cell) => tidy(cell) === "") || repeatsHeader(cells)
      ? []
      : { numbers: [index + 1], cells, fault: misalignment(cells, headings.length) },
  );
  if (rows.length === 0)
    throw new InputError(`${name} has no rows below its header. Add one for each image.`);
  return { sheets: [{ name, start: 0, headerRow }], headings, rows };
}

/** From 1, and 0 if it has none. */
function headerRowOf({ rows }: Sheet, isHeader: IsHeader): number {
  return rows.slice(0, HEADER_ROWS).findIndex(isHeader) + 1;
}

function sheetWithHeader(path: string, sheets: Sheet[], rule: HeaderRule): Sheet {
  const candidates = sheets.filter((sheet) => headerRowOf(sheet, rule.isHeader));
  if (candidates.length === 1) return candidates[0];
  if (candidates.length > 1) {
    const listed = candidates.map((sheet) => quoted(sheet.name ?? "")).join(" and ");
    throw new InputError(
      `${path}: the sheets ${listed} each list samples. Save the one to use as its own file.`,
    );
  }
  const rows = sheets
    .flatMap((sheet) => sheet.rows.slice(0, HEADER_ROWS))
    .map((cells) => cells.map(tidy).filter((cell) => cell !== ""))
    .filter((cells) => cells.length > 0);
  if (rows.length > 0) throw new InputError(rule.explain(rows));
  throw new InputError(`${path} is empty. It needs a header, and a row for each image.`);
}

function misalignment(cells: string[], width: number): string | undefined {
  if (cells.slice(width).some((cell) => tidy(cell) !== "")) {
    return (
      `it has ${cells.length} cells and the header has ${width}. ` +
      'Put quotation marks around a cell that holds the separator, as in "10,20,64,48".'
    );
  }
  if (cells.some((cell) => SWALLOWED_ROW.test(cell)))
    return "a quotation mark opens a cell that runs on into the rows below. Close it or remove it.";
  return undefined;
}

/** Where the user finds a row, such as `train.csv, row 12`. */
export function originOf({ sheets }: Table, { numbers }: TableRow): string {
  return numbers.map((number, at) => `${sheets[at].name}, row ${number}`).join(" with ");
}

/** As a spreadsheet names it, such as `cell B12`. */
export function cellName({ sheets }: Table, { numbers }: TableRow, position: number): string {
  const at = sheets.findLastIndex(({ start }) => start <= position);
  const letters = (column: number): string =>
    column < 0 ? "" : letters(Math.floor(column / 26) - 1) + String.fromCharCode(65 + (column % 26));
  const address = `cell ${letters(position - sheets[at].start)}${numbers[at]}`;
  return sheets.length > 1 ? `${address} of ${sheets[at].name}` : address;
}

/** Undefined if no column has this heading. Two that have it are an error. */
export function positionOf({ sheets, headings }: Table, heading: string): number | undefined {
  const [first, second] = [...headings.keys()].filter(
    (at) => headingKey(headings[at]) === headingKey(heading),
  );
  if (second === undefined) return first;
  const { name, headerRow } = sheets.findLast(({ start }) => start <= second)!;
  throw new InputError(
    `${name}, row ${headerRow}: two columns are named ${quoted(headings[first])}. Rename one.`,
  );
}
