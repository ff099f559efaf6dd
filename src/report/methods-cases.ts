// The Methods of a model that pools cases or takes clinical values. Each clause starts in lower case, and has no full stop.
import { countsOf, distinct } from "../collections.js";
import { ATTENTION } from "../models/pooling.js";
import { counted } from "../phrases.js";
import { MOST_TRAINING_ITEMS } from "../train/bags/attention-head.js";
import type { Variant } from "./findings.js";
import { listed } from "./wording.js";

const VECTORS = { mean: "their mean", "mean-variance": "their mean and variance", max: "their maximum" };

export function poolingHead({ recipe, runs }: Variant): string {
  const linear = (vector: string): string =>
    `${vector} went to a logistic regression, trained by full-batch Adam, with one of five L2 penalties`;
  const attention =
    `gated attention (Ilse et al. 2018; ${ATTENTION.hidden} hidden units, ${ATTENTION.gate} for the gate, dropout ${ATTENTION.dropout}) pooled them, ` +
    `trained for ${counted(recipe.epochs, "epoch")} by AdamW (learning rate ${recipe.lr} along a cosine, weight decay ${recipe.weightDecay}) ` +
    `on at most ${MOST_TRAINING_ITEMS} items of a case at a time`;
  const opening = "the features of a case's items were standardised by the training cases, and";
  if (recipe.pool === "attention") return `${opening} ${attention}`;
  if (recipe.pool !== "auto") return `${opening} ${linear(VECTORS[recipe.pool!])}`;
  const chosen = [...countsOf(runs.map(({ pooling }) => pooling?.kind))].map(([kind, count]) =>
    runs.length > 1 ? `${kind} in ${counted(count, "run")}` : String(kind),
  );
  return (
    `${opening} three heads were tried: ${linear(`${VECTORS["mean-variance"]}, or ${VECTORS.max},`)}, or ${attention}; ` +
    `a later head replaced an earlier one if its cross-validated loss was lower by a standard error, which gave ${listed(chosen)}`
  );
}

export function innerFolds({ recipe, seeds }: Variant): string {
  return (
    "cross-validation within the training cases, in up to five folds, made every choice and calibrated the head by Platt's scaling, " +
    `with ${seeds ? `seeds ${listed(seeds.map(String))}` : `seed ${recipe.seed}`}`
  );
}

export function covariateMethods({ recipe, runs }: Variant): string | undefined {
  const columns = runs.flatMap(({ covariates }) => covariates?.columns ?? []);
  if (columns.length === 0) return undefined;
  const names = distinct(columns.map(({ name }) => `“${name}”`));
  const encodings = [
    columns.some(({ kind }) => kind === "number") && "numbers standardised",
    columns.some((column) => column.kind === "number" && column.logScale) &&
      "skewed ones on a logarithmic scale",
    columns.some(({ kind }) => kind === "category") && "categories as indicators",
    columns.some((column) => column.kind === "number" && column.flagsMissing) &&
      "missing numbers set to the mean and flagged",
  ];
  return (
    `a logistic regression with an L2 penalty learnt from ${listed(names)} (${listed(encodings)}), and a second one joined its log probabilities to the images', ` +
    `fitted to out-of-sample answers for the ${recipe.pool ? "inner folds" : "validation groups"}, so that no test sample entered either`
  );
}
