import { countsOf, distinct, groupBy } from "../collections.js";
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
export function nameKey(name: string): string {
  return tidy(name)
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<=.)[.。]$/, "");
}

/** Equal for headings that also differ in their spaces, underscores and hyphens. */
export function headingKey(heading: string): string {
  return nameKey(heading).replace(/[ _-]/g, "");
}

/** A name's runs of letters and of digits, in lower case: `trainGT_01` has `train`, `gt` and `01`. */
export function wordsOf(name: string): string[] {
  return (
    name
      .normalize("NFKC")
      .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\p{M}]+|\d+/gu) ?? []
  );
}

/** For each of these names, the commonest spelling of it. */
export function commonestSpellings(names: string[]): Map<string, string> {
  const commonest = new Map<string, string>();
  for (const alike of groupBy(countsOf(names), ([name]) => nameKey(name)).values()) {
    alike.sort(([a, usesOfA], [b, usesOfB]) => usesOfB - usesOfA || byCodePoint(a, b));
    for (const [name] of alike) commonest.set(name, alike[0][0]);
  }
  return commonest;
}

export function hasColumn(samples: readonly { columns?: Record<string, string> }[], name: string): boolean {
  return samples.some(({ columns = {} }) =>
    Object.keys(columns).some((each) => headingKey(each) === headingKey(name)),
  );
}

/** What each sample has in one of its sheet's other columns, under one spelling. Empty where it has nothing. */
export function columnValues(
  samples: readonly { columns?: Record<string, string> }[],
  name: string,
): string[] {
  const headings = distinct(samples.flatMap(({ columns = {} }) => Object.keys(columns)));
  const matching = headings.filter((heading) => headingKey(heading) === headingKey(name));
  if (matching.length === 0) {
    const others =
      headings.length > 0
        ? `Its other columns are ${headings.map(quoted).join(", ")}.`
        : "Add it to the manifest.";
    throw new InputError(
      `The data has no column named ${quoted(name)} beside its images, labels and groups. ${others}`,
    );
  }
  const values = samples.map(
    ({ columns = {} }) => matching.map((heading) => columns[heading]).find(Boolean) ?? "",
  );
  const spellings = commonestSpellings(values);
  return values.map((value) => spellings.get(value)!);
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
  const byKey = new Map(classes.map((name, index) => [nameKey(name), index]));
  const indices = labels.map((label) => exact.get(label) ?? byKey.get(nameKey(label)) ?? -1);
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
  const [left, right] = [a, b].map((names) => names.map(nameKey).sort());
  return left.length === right.length && left.every((name, at) => name === right[at]);
}
