import { InputError } from "../errors.js";
import { quoted } from "../phrases.js";

/** The text as it looks: accents composed, invisible marks gone, single spaces and none at the ends. */
export function tidy(text: string): string {
  return text
    .replace(/[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]/g, "")
    .replace(/\s+/g, " ")
    .trim()
    .normalize("NFC");
}

/** Equal for names that differ only in case, spacing, Unicode form or a closing full stop. */
export function fold(name: string): string {
  return tidy(name)
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<=.)[.。]$/, "");
}

/** Python's order for strings. JavaScript's own compares UTF-16 units, which differs past U+FFFF. */
export function byCodePoint(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export function classesOf(samples: readonly { label: string }[]): string[] {
  return [...new Set(samples.map((sample) => sample.label))].sort(byCodePoint);
}

/** Each label's place among a model's classes, by name. */
export function classIndices(labels: string[], classes: string[]): number[] {
  const exact = new Map(classes.map((name, index) => [name, index]));
  const folded = new Map(classes.map((name, index) => [fold(name), index]));
  const indices = labels.map((label) => exact.get(label) ?? folded.get(fold(label)) ?? -1);
  const unknown = [...new Set(labels.filter((_, at) => indices[at] < 0))];
  if (unknown.length > 0) {
    throw new InputError(
      `The model has no class named ${unknown.map(quoted).join(" or ")}. ` +
        `Its classes are ${classes.map(quoted).join(", ")}: relabel those samples or leave them out.`,
    );
  }
  return indices;
}

/** Whether two lists name the same classes, in any order. */
export function sameClasses(a: string[], b: string[]): boolean {
  const [left, right] = [a, b].map((names) => names.map(fold).sort());
  return left.length === right.length && left.every((name, at) => name === right[at]);
}
