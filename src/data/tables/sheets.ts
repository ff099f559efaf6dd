import { type CsvError, parse } from "csv-parse/browser/esm/sync";
import readWorkbook from "read-excel-file/universal";
import { InputError } from "../../errors.js";
import { withFaultsAsText } from "./formulas.js";
import { checkFileSize, checkText, checkWorkbook } from "./sheet-limits.js";

/** Cells as text, empty rows included: `rows[0]` is what a spreadsheet calls row 1. */
export interface Sheet {
  /** Set when it is one of several in a workbook. */
  name?: string;
  rows: string[][];
}

/** Whether `rows[at]`, which has these cells, is the header. */
export type IsHeader = (cells: string[], at: number, rows: string[][]) => boolean;

const DELIMITERS = [",", ";", "\t", "|"];

/** How far down a header is looked for. */
export const HEADER_ROWS = 50;
const HEADER_CHARACTERS = 2 ** 20;

/** A workbook's sheets, or the one sheet of a text file, split by the delimiter that reveals its header. */
export async function readSheets(path: string, bytes: Uint8Array, isHeader: IsHeader): Promise<Sheet[]> {
  checkFileSize(path, bytes.length);
  if (/\.xls[xm]$/i.test(path)) return readWorkbookSheets(path, bytes);
  const text = new TextDecoder().decode(bytes);
  if (text.includes("\0")) {
    throw new InputError(
      `${path} holds NUL characters, so it is not UTF-8 text. Save it as "CSV UTF-8" or as an .xlsx workbook.`,
    );
  }
  try {
    const delimiter = delimiterOf(text.slice(0, HEADER_CHARACTERS), isHeader);
    checkText(path, text, delimiter);
    return [{ rows: splitRows(text, delimiter) }];
  } catch (error) {
    if (error instanceof InputError) throw error;
    const row = Number((error as CsvError).records) + 1;
    throw new InputError(
      `${path}, row ${row}: a quotation mark opens a cell and is not closed at its end. Close it or remove it.`,
      { cause: error },
    );
  }
}

function splitRows(text: string, delimiter: string, limit: number = -1): string[][] {
  return parse(text, {
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    trim: true,
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_error: limit > 0,
    to: limit,
  });
}

function delimiterOf(text: string, isHeader: IsHeader): string {
  const trials = DELIMITERS.map((delimiter) => ({
    delimiter,
    rows: splitRows(text, delimiter, HEADER_ROWS),
  }));
  // With no header in sight, the one that splits the most rows lets the error list the columns.
  const splits = (rows: string[][]): number => rows.filter((cells) => cells.length > 1).length;
  trials.sort((a, b) => splits(b.rows) - splits(a.rows));
  return (trials.find(({ rows }) => rows.some(isHeader)) ?? trials[0]).delimiter;
}

async function readWorkbookSheets(path: string, bytes: Uint8Array): Promise<Sheet[]> {
  try {
    checkWorkbook(path, bytes);
    const sheets = await readWorkbook(withFaultsAsText(bytes));
    return sheets.map(({ sheet, data }) => ({
      name: sheets.length > 1 ? sheet : undefined,
      rows: data.map((cells) => cells.map(cellText)),
    }));
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(
      `${path} is damaged, has a password or is not an Excel workbook. Save it again as .xlsx or "CSV UTF-8".`,
      { cause: error },
    );
  }
}

function cellText(cell: string | number | boolean | Date | null): string {
  if (cell instanceof Date) return cell.toISOString().replace("T00:00:00.000Z", "");
  if (typeof cell === "boolean") return cell ? "TRUE" : "FALSE";
  return String(cell ?? "");
}
