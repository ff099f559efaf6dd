/** `2,5` has a decimal comma. So has `0,250`, but `1,250` may not, and so is no number. */
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+|\d+,(?!\d{3}$)\d+|0,\d{3}|1,000)(e[+-]?\d+)?$/i;

/** The number in a cell, however a spreadsheet or a script wrote it. Undefined for anything else. */
export function numberIn(cell: string): number | undefined {
  const text = cell.normalize("NFKC").trim();
  return NUMBER.test(text) ? Number(text.replace(",", ".")) : undefined;
}

/** A column's cells, with a point in place of each decimal comma once any of them shows that it has those. */
export function withDecimalPoints(cells: string[]): string[] {
  const hasCommas = cells.some(
    (cell) => cell.includes(",") && cell !== "1,000" && numberIn(cell) !== undefined,
  );
  return hasCommas ? cells.map((cell) => cell.replace(/^([+-]?\d+),(\d+)$/, "$1.$2")) : cells;
}
