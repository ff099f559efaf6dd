import { isLocalModel } from "../models/start.js";
import { counted } from "../phrases.js";
import type { Doubt } from "../study/label-doubts.js";
import type { OutOfFold } from "../study/results.js";
import type { Findings, ScoredSet, Variant } from "./findings.js";

/** The findings with no image, group id, file name or path in anything that a report prints. */
export function anonymised(findings: Findings): Findings {
  const { basis, warnings, variants, scored, external } = findings;
  const withheld = `Reading the data gave ${counted(warnings.length, "note")}, left out here since notes name files and groups.`;
  return {
    ...findings,
    name: undefined,
    basis: basis.kind === "other" ? { ...basis, paths: [] } : basis,
    warnings: warnings.length > 0 ? [withheld] : [],
    variants: variants.map(withoutPaths),
    scored: scored && {
      ...withoutNames(scored),
      test: scored.test && withoutNames(scored.test),
      closeUps: scored.closeUps.map(({ embedding }) => ({ embedding, examples: [] })),
      review: scored.review && {
        doubts: scored.review.doubts.map(namelessDoubt),
        shown: scored.review.shown.map(namelessDoubt),
      },
    },
    external: external && { ...withoutNames(external), paths: [] },
  };
}

function withoutNames<Each extends ScoredSet>(set: Each): Each {
  const mistakes = set.mistakes.map((own) =>
    own.map(({ prediction }) => ({ prediction: nameless(prediction), sides: [] })),
  );
  return { ...set, predictions: set.predictions.map(nameless), mistakes };
}

function namelessDoubt({ prediction, doubt, suggested, ofGroup }: Doubt): Doubt {
  return { prediction: nameless(prediction), doubt, suggested, ofGroup };
}

function nameless(prediction: OutOfFold): OutOfFold {
  return { ...prediction, image: "", group: "" };
}

function withoutPaths(variant: Variant): Variant {
  const { init } = variant.recipe;
  const shown = (reference: string): string => (isLocalModel(reference) ? "a local model" : reference);
  return {
    ...variant,
    recipe: { ...variant.recipe, init: Array.isArray(init) ? init.map(shown) : shown(init) },
  };
}
