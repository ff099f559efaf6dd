// What is known of a sample besides what its picture shows.
import { distinct } from "../../collections.js";
import type { Sample } from "../dataset.js";
import { groupingOf, INFERRED_FROM } from "../groups/grouping.js";
import type { Traits } from "../images/traits.js";
import { nameKey, wordsOf } from "../labels.js";

export type ShortcutKind = "size" | "file type" | "border" | "column" | "count";

export interface Clue {
  kind: ShortcutKind;
  /** The sheet's heading, for that kind. */
  column?: string;
  /** For each sample, a quantity or a category. */
  values: (number | string)[];
}

/** Where, when, by whom or with what a picture was taken. */
const PROVENANCE =
  /\b(site|hospital|cent(re|er)|clinic|institut(e|ion)|lab(oratory)?|country|device|scanner|(endo|micro)?scope|camera|vendor|manufacturer|machine|instrument|source|dataset|cohort|batch|stain|magnification|operator|photographer|year)s?\b/;

const SAME_TYPE: Record<string, string> = { jpeg: "jpg", jfif: "jpg", tiff: "tif" };

export function cluesOf(samples: Sample[]): Clue[] {
  const sources = samples.map(
    ({ image, paired, items }) => items?.[0] ?? (image.traits ? image : (paired ?? image)),
  );
  const traits = sources.flatMap((source) => source.traits ?? []);
  const ofTraits = (kind: ShortcutKind, ...measures: ((each: Traits) => number | string)[]): Clue[] =>
    traits.length === samples.length
      ? measures.map((measure) => ({ kind, values: traits.map(measure) }))
      : [];
  const headings = distinct(samples.flatMap(({ columns = {} }) => Object.keys(columns))).filter(
    (heading) => heading !== INFERRED_FROM && PROVENANCE.test(wordsOf(heading).join(" ")),
  );
  return [
    ...ofTraits(
      "size",
      ({ width, height }) => width * height,
      ({ width, height }) => width / height,
    ),
    { kind: "file type", values: sources.map(({ path }) => typeOf(path)) },
    ...ofTraits(
      "border",
      ({ margin }) => Math.ceil(margin * 100),
      ({ blackCorners }) => blackCorners,
      ({ marginColour }) => marginColour.map((level) => Math.round(level / 128)).join(),
    ),
    ...headings.map((column): Clue => ({
      kind: "column",
      column,
      values: samples.map(({ columns }) => nameKey(columns?.[column] ?? "")),
    })),
    ...imagesOfPatient(samples),
  ];
}

function typeOf(path: string): string {
  const extension = /\.([a-z][a-z\d]*)$/i.exec(path)?.[1].toLowerCase() ?? "";
  return SAME_TYPE[extension] ?? extension;
}

/** A run's length follows from the size of its class, so where patients are unknown only a case's items are counted. */
function imagesOfPatient(samples: Sample[]): Clue[] {
  const sizes = samples.map(({ items }) => items?.length ?? 1);
  if (groupingOf(samples) === "unknown") return [{ kind: "count", values: sizes }];
  const counts = new Map<string, number>();
  for (const [at, { group }] of samples.entries()) counts.set(group, (counts.get(group) ?? 0) + sizes[at]);
  return [{ kind: "count", values: samples.map(({ group }) => counts.get(group)!) }];
}
