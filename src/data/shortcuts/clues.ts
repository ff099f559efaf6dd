// What is known of a sample besides what its picture shows.
import { distinct } from "../../collections.js";
import type { Sample } from "../dataset.js";
import { INFERRED_FROM, isUnknownPatient } from "../groups/grouping.js";
import type { Traits } from "../images/traits.js";
import { nameKey, wordsOf } from "../labels.js";

export type ShortcutKind = "size" | "file type" | "border" | "folder" | "column" | "count";

export interface Clue {
  kind: ShortcutKind;
  /** The sheet's heading, for that kind. */
  column?: string;
  /** For each sample, a quantity or a category. */
  values: (number | string)[];
}

/** Where, when, by whom or with what a picture was taken. */
const PROVENANCE =
  /\b(site|hosp|hospital|ward|origin|endoscopist|cent(re|er)|clinic|institut(e|ion)|lab(oratory)?|country|device|scanner|(endo|micro)?scope|camera|vendor|manufacturer|machine|instrument|source|dataset|cohort|batch|stain|magnification|operator|photographer|year)(s|id|name|code)?\b/;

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
    { kind: "folder", values: samples.map(({ site = "" }) => site) },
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

/** A run's length follows from the size of its class, so a sample of an unknown patient gets the usual count. */
function imagesOfPatient(samples: Sample[]): Clue[] {
  const sizes = samples.map(({ items }) => items?.length ?? 1);
  const counts = new Map<string, number>();
  for (const [at, { group }] of samples.entries())
    if (!isUnknownPatient(group)) counts.set(group, (counts.get(group) ?? 0) + sizes[at]);
  const usual = [...counts.values()].sort((a, b) => a - b)[counts.size >> 1] ?? 1;
  return [
    { kind: "count", values: samples.map(({ group, items }) => counts.get(group) ?? items?.length ?? usual) },
  ];
}
