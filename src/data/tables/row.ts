import { quoted } from "../../phrases.js";
import { tidy } from "../labels.js";
import { UNDECODABLE } from "./columns.js";
import { UNSAVED_FORMULA } from "./formulas.js";
import { cellName, originOf, type Table, type TableRow } from "./table.js";

/** Of the columns that are read. Linux allows no longer path. */
const LONGEST_CELL = 4096;

/** How R, pandas, databases and people write that there is no value. */
export const NO_VALUE = /^(n\/?a|nan|null|\\N|[-–—?])$/i;
/** `#N/A`, `#REF!` and the like, in any language of Excel's, and LibreOffice's `Err:502`. */
const FORMULA_ERROR = /^(#(N\/[AD]|NV|GETTING_DATA|[\p{Lu}/0¡¿]+[!?])|Err:\d{3})$/u;
/** The mark that keeps a spreadsheet from taking a cell for a formula. */
export const TEXT_MARK: RegExp = /^'(?=[=+\-@＝＋－＠])/;

/** Bold, italics or a terminal's colour round a whole cell, as it is pasted from a page, a chat or a log. */
const WRAPPERS = [
  /^<(b|i|u|em|strong|span|p)\b[^>]*>(?<text>.+)<\/\1>$/i,
  /^(\*\*?|`)(?<text>[^*`]+)\1$/,
  /^\p{Cc}\[[\d;]+m(?<text>.+)\p{Cc}\[0?m$/u,
];

/** Left in, such marks would make a second class or a second patient of the same name. */
export function withoutMarkup(cell: string): string {
  const text = tidy(cell.replaceAll("&nbsp;", " "));
  const inner = WRAPPERS.map((wrapper) => wrapper.exec(text)?.groups?.text).find(Boolean);
  return inner ? withoutMarkup(inner) : text;
}

/** Reads the cells of one row, and notes everything that is wrong with them. `what` names a cell in a message. */
export class Row {
  readonly origin: string;
  readonly problems: string[] = [];

  constructor(
    private readonly table: Table,
    private readonly row: TableRow,
  ) {
    this.origin = originOf(table, row);
    if (row.fault) this.report(row.fault);
  }

  required(position: number | undefined, what: string, fix: string): string {
    if (tidy(this.cell(position)) === "") this.report(`the ${what} is empty. ${fix}`);
    return this.legible(position, what);
  }

  optional(position: number | undefined, what: string): string {
    return NO_VALUE.test(this.cell(position)) ? "" : this.legible(position, what);
  }

  /** The cell's text, or nothing once the reason that it cannot be trusted is reported. */
  legible(position: number | undefined, what: string): string {
    const text = this.cell(position);
    const where = (): string => cellName(this.table, this.row, position!);
    if (text.length > LONGEST_CELL)
      this.report(
        `the ${what} has ${text.length} characters, over the limit of ${LONGEST_CELL}. Is it the right column?`,
      );
    else if (text.includes(UNDECODABLE))
      this.report(`the ${what} ${quoted(text)} is not UTF-8 text. Save the file as "CSV UTF-8".`);
    else if (text === UNSAVED_FORMULA)
      this.report(
        `the ${what}, in ${where()}, is a formula with no saved value. Open the workbook in a spreadsheet and save it.`,
      );
    else if (FORMULA_ERROR.test(text))
      this.report(`the ${what} is the spreadsheet error ${text}, in ${where()}. Correct its formula.`);
    else return text;
    return "";
  }

  /** Unchecked. */
  cell(position: number | undefined): string {
    return position === undefined ? "" : (this.row.cells[position] ?? "").trim().replace(TEXT_MARK, "");
  }

  report(problem: string): void {
    this.problems.push(`${this.origin}: ${problem}`);
  }
}
