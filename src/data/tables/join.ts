// Joins a second sheet to a manifest, on all the columns that they share.
import { groupBy } from "../../collections.js";
import { option } from "../../errors.js";
import { counted, quoted, someOf } from "../../phrases.js";
import { headingKey, nameKey, tidy } from "../labels.js";
import { MOST_SUGGESTIONS, nearMatch } from "../near-match.js";
import { type HeaderRule, positionOf, type Table, type TableRow } from "./table.js";

/** pandas writes its row numbers under no heading, or under this one. They join nothing. */
const ROW_NUMBERS = /^(unnamed: \d+)?$/i;

function sharedWith({ headings }: Table, cells: string[]): string[] {
  const keys = cells.map(headingKey);
  return headings.filter((heading) => !ROW_NUMBERS.test(heading) && keys.includes(headingKey(heading)));
}

export function joinedHeader(path: string, table: Table): HeaderRule {
  const listed = (headings: string[]): string => headings.filter(Boolean).map(quoted).join(", ");
  return {
    isHeader: (cells) => sharedWith(table, cells).length > 0,
    explain: (rows) =>
      `${option("join", path)} shares no column with ${table.sheets[0].name}. ` +
      `Its columns are ${listed(rows.sort((a, b) => b.length - a.length)[0])}, and the other's are ` +
      `${listed(table.headings)}. Give the id's column one heading in both.`,
  };
}

/**
 * Every row of `left` stays, with a fault if it has no match. It may match several rows only if `right` is the
 * sheet that names the images, as when a lesion's row meets a row for each of its photographs.
 */
export function joinTables(
  left: Table,
  right: Table,
  imageHeading: string,
): { table: Table; warnings: string[] } {
  const shared = sharedWith(left, right.headings);
  const [leftKeys, rightKeys] = [left, right].map((table) =>
    shared.map((heading) => positionOf(table, heading)!),
  );
  const valuesOf = ({ cells }: TableRow, keys: number[]): string[] => keys.map((at) => tidy(cells[at] ?? ""));
  const keyOf = (values: string[]): string => values.map(nameKey).join("\n");
  const byKey = groupBy(right.rows, (row) => keyOf(valuesOf(row, rightKeys)));
  const mayRepeat = positionOf(left, imageHeading) === undefined;
  const [{ name, headerRow }] = right.sheets;
  const start = left.headings.length;
  const unused = new Set(byKey.keys());
  let suggestions = 0;

  function joined(row: TableRow): TableRow | TableRow[] {
    if (row.fault) return row;
    const values = valuesOf(row, leftKeys);
    const key = keyOf(values);
    const id = shared.map((heading, at) => `${heading} ${quoted(values[at])}`).join(" and ");
    if (values.every((value) => value === ""))
      return {
        ...row,
        fault: `its ${shared.join(" and ")} is empty, so nothing in ${name} can be joined to it. Fill it in.`,
      };
    const matches = withoutRepeats(byKey.get(key) ?? []);
    if (matches.length === 0) {
      const near = suggestions++ < MOST_SUGGESTIONS ? nearMatch(key, byKey.keys()) : undefined;
      const [nearest] = near === undefined ? [] : byKey.get(near)!;
      const hint = nearest
        ? `Its row ${nearest.numbers[0]} has ${valuesOf(nearest, rightKeys).map(quoted).join(" and ")}. `
        : "";
      return { ...row, fault: `no row of ${name} has the ${id}. ${hint}Make them agree, or delete the row.` };
    }
    unused.delete(key);
    if (matches.length > 1 && !mayRepeat) {
      const numbers = someOf(matches.map(({ numbers }) => String(numbers[0])));
      return { ...row, fault: `rows ${numbers} of ${name} all have the ${id}, and they differ. Keep one.` };
    }
    const cells = left.headings.map((_, at) => row.cells[at] ?? "");
    return matches.map((match) => ({
      numbers: [...row.numbers, ...match.numbers],
      cells: [...cells, ...match.cells],
      fault: match.fault,
    }));
  }

  const table = {
    sheets: [...left.sheets, { name, headerRow, start }],
    headings: [
      ...left.headings,
      ...right.headings.map((heading, at) => (rightKeys.includes(at) ? "" : heading)),
    ],
    rows: left.rows.flatMap(joined),
  };
  const spare = [...unused].flatMap((key) => byKey.get(key)!).map(({ numbers }) => String(numbers[0]));
  const note = `Nothing in ${left.sheets[0].name} matches ${counted(spare.length, "row")} of ${name}: ${someOf(spare)}.`;
  return { table, warnings: spare.length > 0 ? [note] : [] };
}

function withoutRepeats(rows: TableRow[]): TableRow[] {
  return [...groupBy(rows, ({ cells }) => cells.map(nameKey).join("\n")).values()].map(([first]) => first);
}
