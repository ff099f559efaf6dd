// A report scores up to three sets of samples. These list them under their names, and set them side by side.
import type { StudyResults } from "../study/results.js";
import type { Findings, ScoredSet } from "./findings.js";

export type SetName = "folds" | "validation" | "test" | "external";

export interface NamedSet extends ScoredSet {
  name: SetName;
  title: string;
}

const TITLES: Record<SetName, string> = {
  folds: "Cross-validation",
  validation: "Validation",
  test: "Held-out test",
  external: "External",
};

export function setsOf({ basis: { kind }, scored, external }: Findings): NamedSet[] {
  const named = (name: SetName, set?: ScoredSet): NamedSet[] =>
    set ? [{ ...set, name, title: TITLES[name] }] : [];
  return [
    ...(kind === "nothing" ? [] : named(kind === "other" ? "external" : kind, scored)),
    ...named("test", scored?.test),
    ...named("external", external),
  ];
}

/** As if each set were a variant, for the tables and figures that compare variants. */
export function sideBySide(sets: NamedSet[]): StudyResults {
  const [{ results }] = sets;
  const variants = results.variants.flatMap(({ name }, at) =>
    sets.map(({ title, results: { variants } }) => ({
      ...variants[at],
      name: variants.length > 1 ? `${name}: ${title}` : title,
    })),
  );
  return { ...results, variants, comparisons: [] };
}
