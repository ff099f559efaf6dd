/** `2,5` has a decimal comma. `1,250` may not, and so is no number. */
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+|\d+,(?!\d{3}$)\d+|[01],000)(e[+-]?\d+)?$/i;

/** The number in a cell, however a spreadsheet or a script wrote it. Undefined for anything else. */
export function numberIn(cell: string): number | undefined {
  const text = cell.normalize("NFKC").trim();
  return NUMBER.test(text) ? Number(text.replace(",", ".")) : undefined;
}
