// Bounds on a manifest, judged before it is parsed, so that a wrong or damaged file costs little.
import { unzipSync, type UnzipFileInfo } from "fflate/browser";
import { InputError } from "../../errors.js";

/** As many as a spreadsheet has. */
const MOST_ROWS = 2 ** 20;
const MOST_CELLS = 50_000_000;
const MOST_BYTES = 256 * 2 ** 20;

const SPLIT_IT = "If it is a manifest, delete what is not needed, or give it as several.";

export function checkFileSize(path: string, bytes: number): void {
  if (bytes <= MOST_BYTES) return;
  throw new InputError(`${path} holds more than the limit of ${MOST_BYTES / 2 ** 20} MiB. ${SPLIT_IT}`);
}

/** Counts lines and delimiters, which are never fewer than rows and cells. */
export function checkText(path: string, text: string, delimiter: string): void {
  let [rows, cells] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === delimiter) cells++;
    else if (character === "\n" || (character === "\r" && text[at + 1] !== "\n")) rows++;
  }
  checkExtent(path, rows, cells);
}

/** A small workbook can unpack to gigabytes, and its reader fills in every cell up to the last with a value. */
export function checkWorkbook(path: string, bytes: Uint8Array): void {
  let unpacked = 0;
  const filter = ({ name, originalSize }: UnzipFileInfo): boolean => {
    if (/\.xml(\.rels)?$/.test(name)) checkFileSize(path, (unpacked += originalSize));
    return name.endsWith(".xml");
  };
  let cells = 0;
  for (const part of Object.values(unzipSync(bytes, { filter }))) {
    const { rows, filledRows, filledColumns } = extentOf(new TextDecoder().decode(part));
    checkExtent(path, rows, (cells += filledRows * filledColumns));
  }
}

/** A row's or a cell's tag: its column's letters, its row, and whether it closes itself, having no value. */
const ADDRESSED_TAG = /<(?:\w+:)?(?:row|c)\s(?:[^<>]{0,200}?\s)?r=["']([A-Z]*)(\d+)["'][^<>]{0,1000}?(\/?)>/g;

function extentOf(xml: string): { rows: number; filledRows: number; filledColumns: number } {
  let [rows, filledRows, filledColumns] = [0, 0, 0];
  for (const [, letters, row, closed] of xml.matchAll(ADDRESSED_TAG)) {
    rows = Math.max(rows, Number(row));
    if (closed || !letters) continue;
    const column = [...letters].reduce((sum, letter) => 26 * sum + parseInt(letter, 36) - 9, 0);
    [filledRows, filledColumns] = [Math.max(filledRows, Number(row)), Math.max(filledColumns, column)];
  }
  return { rows, filledRows, filledColumns };
}

function checkExtent(path: string, rows: number, cells: number): void {
  const refuse = (count: number, limit: number, what: string): never => {
    const [found, most] = [count, limit].map((number) => number.toLocaleString("en"));
    throw new InputError(`${path} spans ${found} ${what}, over the limit of ${most}. ${SPLIT_IT}`);
  };
  if (rows > MOST_ROWS) refuse(rows, MOST_ROWS, "rows");
  if (cells > MOST_CELLS) refuse(cells, MOST_CELLS, "cells");
}
