import { distance } from "fastest-levenshtein";
import { nameKey } from "./labels.js";

/** Equal for ids that a spreadsheet may have rewritten as numbers: `017`, `17` and `17.0`. */
export function idKey(id: string): string {
  return nameKey(id)
    .replace(/(?<=\d)[.,]0+$/, "")
    .replace(/(?<![\d.,])0+(?=\d)/g, "");
}

/** The candidate that was most likely meant: the same id written another way, or a slip of a key or two. */
export function nearMatch(name: string, candidates: Iterable<string>): string | undefined {
  const wanted = idKey(name);
  let [nearest, fewestEdits]: [string | undefined, number] = [undefined, Math.min(3, wanted.length / 3)];
  for (const candidate of candidates) {
    const edits = distance(wanted, idKey(candidate));
    if (edits < fewestEdits) [nearest, fewestEdits] = [candidate, edits];
  }
  return nearest;
}

/** A search reads every name, so a sheet whose rows all miss gets suggestions for its first few only. */
export const MOST_SUGGESTIONS = 20;
