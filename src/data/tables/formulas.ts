// The workbook reader gives nothing for a cell that holds an error, or a formula that was never worked out.
// Both would pass for empty cells, so they are first rewritten as text.
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate/browser";

/** Stands for a formula whose result the workbook does not hold. */
export const UNSAVED_FORMULA = "#UNSAVED!";

/** A cell that has content: its namespace's prefix, its attributes and that content. */
const CELL = /<((?:\w+:)?)c((?:\s[^<>]*)?)(?<!\/)>((?:(?!<(?:\w+:)?c[\s>]).)*?)<\/\1c>/gs;
const TYPE = /\st=["'](\w+)["']/;
const FORMULA = /<(\w+:)?f[\s/>]/;
const VALUE = /<(?:\w+:)?v(?:\s[^<>]*)?(?:\/>|>([^<]*))/;

export function withFaultsAsText(workbook: Uint8Array): Uint8Array {
  const parts = unzipSync(workbook, { filter: ({ name }) => /\.xml(\.rels)?$/.test(name) });
  for (const [name, xml] of Object.entries(parts))
    if (name.includes("worksheets/")) parts[name] = strToU8(strFromU8(xml).replace(CELL, rewritten));
  return zipSync(parts, { level: 0 });
}

function rewritten(cell: string, prefix: string, attributes: string, content: string): string {
  const type = TYPE.exec(attributes)?.[1];
  const value = VALUE.exec(content);
  // A formula that gives text may rightly give none.
  const isSaved = type === "inlineStr" || (type === "str" ? value !== null : Boolean(value?.[1]));
  if (type !== "e" && (isSaved || !FORMULA.test(content))) return cell;
  const text = value?.[1] || UNSAVED_FORMULA;
  return `<${prefix}c${attributes.replace(TYPE, "")} t="str"><${prefix}v>${text}</${prefix}v></${prefix}c>`;
}
