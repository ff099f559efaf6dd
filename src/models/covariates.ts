// How a model joins a patient's clinical values to its answer for the images.
//
//   values = softmax(R [1, x])                                        for the encoded values x
//   both   = softmax(a log images + b log values + biases)
import { z } from "zod";
import type { StoredModel } from "./stored.js";

const numberColumn = z.object({
  name: z.string(),
  kind: z.literal("number"),
  /** Set for a skewed quantity, which is read as asinh(value / logScale): a logarithm that allows 0. */
  logScale: z.number().positive().optional(),
  /** These standardise it. A missing value is taken to be the mean. */
  mean: z.number(),
  deviation: z.number().positive(),
  /** Whether a second term says that the value is missing. */
  flagsMissing: z.boolean(),
});

const categoryColumn = z.object({
  name: z.string(),
  kind: z.literal("category"),
  /** A term for each. The empty one stands for a missing value. */
  levels: z.array(z.string()),
  /** How common each was in training. A level that is not listed is taken to be this mixture. */
  shares: z.array(z.number()),
});

export const covariatesSchema = z.object({
  columns: z.array(z.discriminatedUnion("kind", [numberColumn, categoryColumn])).min(1),
  /** R: for each class, its bias and then a coefficient for each term. */
  regression: z.array(z.array(z.number())),
  /** a, b and the biases. */
  join: z.object({ images: z.number(), values: z.number(), biases: z.array(z.number()) }),
});

export type Covariates = z.infer<typeof covariatesSchema>;
export type CovariateColumn = Covariates["columns"][number];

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
