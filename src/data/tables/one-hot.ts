import { quoted } from "../../phrases.js";
import { numberIn } from "../numbers.js";
import type { Row } from "./row.js";

const SET = /^(1|true|yes|y|x)$/i;
const UNSET = /^(0|false|no|n|)$/i;

/** The heading of the one column that is set in this row. Empty if none is, or if the row has a problem. */
export function oneHotLabel(row: Row, columns: { heading: string; position: number }[]): string {
  const set: string[] = [];
  for (const { heading, position } of columns) {
    const text = row.legible(position, `column ${quoted(heading)}`);
    const value = String(numberIn(text) ?? text);
    if (SET.test(value)) set.push(heading);
    else if (!UNSET.test(value))
      row.report(
        `the column ${quoted(heading)} holds ${quoted(text)}. Write 1 for the row's class and 0 for the others.`,
      );
  }
  if (set.length > 1)
    row.report(`it is marked as ${set.map(quoted).join(" and ")}. A sample has one class: keep one.`);
  return set.length === 1 ? set[0] : "";
}
