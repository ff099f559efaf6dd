import { nameKey, wordsOf } from "./labels.js";

/** Equal for ids that a spreadsheet may have rewritten as numbers: `017`, `17` and `17.0`. */
export function idKey(id: string): string {
  return nameKey(id)
    .replace(/(?<=\d)[.,]0+$/, "")
    .replace(/(?<![\d.,])0+(?=\d)/g, "");
}

/**
 * The one candidate that is the same id, written another way. A name that differs in a digit or a letter is never
 * offered, since that is how one patient's differs from the next.
 */
export function nearMatch(name: string, candidates: Iterable<string>): string | undefined {
  const wanted = wordsOf(idKey(name));
  const shapeOf = (id: string): string => nameKey(id).replace(/\d/g, "0");
  const shape = shapeOf(name);
  const matches: string[] = [];
  let isUsualShape = false;
  for (const candidate of candidates) {
    isUsualShape ||= shapeOf(candidate) === shape;
    const words = wordsOf(idKey(candidate));
    if (
      words.length === wanted.length &&
      words.every((word, at) => word === wanted[at] || (words.length > 1 && isSwapOf(word, wanted[at])))
    )
      matches.push(candidate);
  }
  // Where other ids are written as this one is, its zeros or its spelling are no slip.
  return matches.length === 1 && !isUsualShape ? matches[0] : undefined;
}

/** Whether a word of some length has two neighbouring letters the wrong way round, as `lesoin` has. */
function isSwapOf(word: string, other: string): boolean {
  if (word.length < 6 || /\d/.test(word)) return false;
  const at = word.split("").findIndex((letter, index) => letter !== other[index]);
  return other === word.slice(0, at) + word[at + 1] + word[at] + word.slice(at + 2);
}

/** A search reads every name, so a sheet whose rows all miss gets suggestions for its first few only. */
export const MOST_SUGGESTIONS = 20;
