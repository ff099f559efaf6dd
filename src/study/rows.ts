// The rows of a study's results. Each variant gives one, or with clinical values one for each thing that it may be given.
import type { Inputs } from "../models/covariates.js";

export interface Row {
  name: string;
  /** Its place among the variants. */
  variant: number;
  /** Absent if there are no clinical values. */
  inputs?: Inputs;
}

export const ROW_TITLES: Record<Inputs, string> = {
  images: "images alone",
  values: "values alone",
  both: "images + values",
};

/** Every variant fits the same regression to the values alone, so the first stands for all. */
export function rowsOf(variants: { name: string }[], hasCovariates: boolean): Row[] {
  if (!hasCovariates) return variants.map(({ name }, variant) => ({ name, variant }));
  const each = (inputs: Inputs): Row[] =>
    variants.map(({ name }, variant) => ({
      name: variants.length > 1 ? `${name}: ${ROW_TITLES[inputs]}` : ROW_TITLES[inputs],
      variant,
      inputs,
    }));
  return [...each("images"), { name: ROW_TITLES.values, variant: 0, inputs: "values" }, ...each("both")];
}
