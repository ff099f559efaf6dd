// What readers see variants and samples called. Folders, flags and the files for programs keep its own name.
import type { Sample } from "../data/dataset.js";
import type { Findings, ScoredSet, Variant } from "./findings.js";
import type { Compared } from "./verdicts.js";

/** The objective `none` trains on the images alone, without their pairs. */
export function variantTitle(name: string): string {
  return name.replace(/(?<=^|\+)none(?=$|\+)/, "images alone");
}

export function titledResults<Results extends Compared>(results: Results): Results {
  return {
    ...results,
    variants: results.variants.map((variant) => ({ ...variant, name: variantTitle(variant.name) })),
    comparisons: results.comparisons.map((each) => ({
      ...each,
      variant: variantTitle(each.variant),
      baseline: variantTitle(each.baseline),
    })),
    ranking: results.ranking?.map(variantTitle),
  };
}

export function titledFindings(findings: Findings): Findings {
  const { variants, scored, external } = findings;
  const titled = <Each extends ScoredSet>(set: Each): Each => ({
    ...set,
    results: { ...titledResults(set.results), unit: unitOfSamples(findings.samples) },
  });
  return {
    ...findings,
    variants: variants.map((variant) => ({ ...variant, name: variantTitle(variant.name) })),
    scored: scored && { ...titled(scored), test: scored.test && titled(scored.test) },
    external: external && titled(external),
  };
}

export function unitOfSamples(samples: Sample[]): "image" | "case" {
  return samples[0]?.items ? "case" : "image";
}

/** With clinical values, a variant has several rows and was trained once. */
export function trainedVariants({ variants }: Findings): Variant[] {
  return variants.filter(({ inputs = "images" }) => inputs === "images");
}
