// Lists and tables that several panels have.
import { element } from "../dom.js";
import { inPageTerms } from "../messages.js";

type Cell = string | number | (Node | string)[];

export function noteItems(notes: string[]): HTMLElement[] {
  return notes.map((note) => element("li", {}, inPageTerms(note)));
}

/** The first row and the first column are headings. */
export function tableOf([header, ...rows]: Cell[][], caption?: string): HTMLTableElement {
  const contents = (cell: Cell): (Node | string)[] => (Array.isArray(cell) ? cell : [String(cell)]);
  const rowOf = ([first, ...others]: Cell[]): HTMLElement =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, ...contents(first)),
      ...others.map((cell) => element("td", {}, ...contents(cell))),
    );
  const headings = header.map((cell) => element("th", { scope: "col" }, ...contents(cell)));
  return element(
    "table",
    {},
    ...(caption ? [element("caption", {}, caption)] : []),
    element("thead", {}, element("tr", {}, ...headings)),
    element("tbody", {}, ...rows.map(rowOf)),
  );
}
