import { mean } from "../evaluate/cases.js";
import { FLAT_ENTROPY } from "../train/map-entropy.js";
import type { Findings } from "./findings.js";

/** Says of each variant whose kept models have flat maps that its local loss is no evidence of anything. */
export function flatMapCautions({ variants }: Findings): string[] {
  return variants.flatMap(({ name, runs }) => {
    const entropies = runs.flatMap(({ log, keptEpoch }) => log[keptEpoch - 1]?.mapEntropy ?? []);
    if (entropies.length === 0 || mean(entropies) < FLAT_ENTROPY) return [];
    return (
      `${variants.length > 1 ? `${name}: ` : ""}The maps that the local loss aligns are flat, with an entropy of ` +
      `${mean(entropies).toFixed(3)} where a wholly flat map has 1. Flat maps agree whatever the images show, so ` +
      "do not credit that loss with any of these results."
    );
  });
}
