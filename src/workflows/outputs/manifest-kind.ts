// A manifest that `check` wrote looks like any other, and is often edited by hand. So it is known by a receipt.
import { parse } from "csv-parse/browser/esm/sync";
import { stringify } from "csv-stringify/browser/esm/sync";
import type { Platform } from "../platform.js";
import type { OutputKind } from "./outputs.js";

/** What `check` finds out for itself, and so may add to a manifest of the same data. */
const INFERRED_COLUMNS = ["group", "split", "image_hash", "paired_hash"];

/**
 * A file with no receipt, as from another computer, counts if it says just what its `replacement` says. Until the
 * data has been read and that text is known, any file that starts as a manifest does may be one.
 */
export function manifestKind({ storage }: Platform, replacement?: string): OutputKind {
  return {
    title: "a manifest from check",
    async recognises(file) {
      if (await storage.receipts?.has(file.path)) return true;
      const text = file.text();
      if (!text.startsWith("image,")) return false;
      if (replacement === undefined) return true;
      const headings = text.slice(0, text.indexOf("\n")).split(",");
      const added = INFERRED_COLUMNS.filter((column) => !headings.includes(column));
      return text === withoutColumns(replacement, added);
    },
  };
}

function withoutColumns(sheet: string, columns: string[]): string {
  const rows = parse(sheet);
  return stringify(rows.map((row) => row.filter((_, at) => !columns.includes(rows[0][at]))));
}
