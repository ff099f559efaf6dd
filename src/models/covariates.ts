// How a model joins a patient's clinical values to its answer for the images.
//
//   values = softmax(R [1, x])                                        for the encoded values x
//   both   = softmax(a log images + b log values + biases)
import type { StoredModel } from "./stored.js";

interface NumberColumn {
  name: string;
  kind: "number";
  /** Set for a skewed quantity, which is read as asinh(value / logScale): a logarithm that allows 0. */
  logScale?: number;
  /** These standardise it. A missing value is taken to be the mean. */
  mean: number;
  deviation: number;
  /** Whether a second term says that the value is missing. */
  flagsMissing: boolean;
}

interface CategoryColumn {
  name: string;
  kind: "category";
  /** A term for each. The empty one stands for a missing value. */
  levels: string[];
  /** How common each was in training. A level that is not listed is taken to be this mixture. */
  shares: number[];
}

export type CovariateColumn = NumberColumn | CategoryColumn;

export interface Covariates {
  columns: CovariateColumn[];
  /** R: for each class, its bias and then a coefficient for each term. */
  regression: number[][];
  /** a, b and the biases. */
  join: { images: number; values: number; biases: number[] };
}

/** What a model with covariates may be given. */
export const INPUTS = ["images", "values", "both"] as const;

export type Inputs = (typeof INPUTS)[number];

/** The model as it answers from only these inputs. One with no covariates stays as it is. */
export function givenOnly(inputs: Inputs, model: StoredModel): StoredModel {
  const { covariates, ...plain } = model;
  if (!covariates || inputs === "both") return model;
  const decision = covariates.alone[inputs];
  if (inputs === "images") return { ...plain, decision };
  const join = { images: 0, values: 1, biases: model.classes.map(() => 0) };
  return { ...plain, covariates: { ...covariates, join }, decision };
}

/** Whether the coefficients are as many as the columns and the classes call for. */
export function fitsClasses({ columns, regression, join }: Covariates, classCount: number): boolean {
  const terms = columns.reduce(
    (count, column) =>
      count + (column.kind === "number" ? 1 + Number(column.flagsMissing) : column.levels.length),
    1,
  );
  return (
    [regression, join.biases].every(({ length }) => length === classCount) &&
    regression.every(({ length }) => length === terms) &&
    columns.every((column) => column.kind === "number" || column.shares.length === column.levels.length)
  );
}
