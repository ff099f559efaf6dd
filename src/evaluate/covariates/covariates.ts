// Fits and applies the regressions that src/models/covariates.ts describes.
import { countsOf, distinct } from "../../collections.js";
import type { Covariates } from "../../models/covariates.js";
import type { StoredModel } from "../../models/stored.js";
import { mean, sum } from "../cases.js";
import { logOf, calibrated } from "../decision.js";
import { softmaxOf } from "../logits.js";
import { dot, fitRegression } from "../regression.js";
import { fitColumn, termsOf, type Described, type NamedColumn } from "./columns.js";

/** A sample of the training fold. */
export interface Known {
  sample: Described;
  label: number;
  /** Its class's weight in the loss. */
  weight: number;
  /** The images' probabilities from a model that learnt from no sample of this `part`, if there is one. */
  heldOut?: { part: number; images: number[] };
}

type ValuesModel = Omit<Covariates, "join">;

/** The prior's precision for a coefficient, as in scikit-learn's default, and for a bias, which is all but free. */
const [PRECISION, BIAS_PRECISION] = [1, 1e-4];

/**
 * The join learns only from answers for samples that neither the images' model nor the values' had learnt from.
 * `outOfSample` has the answers for those samples, in order.
 * Its prior is to add the two answers' evidence as if they were independent, so it is sound with few such samples.
 */
export function fitCovariates(
  columns: NamedColumn[],
  known: Known[],
  classCount: number,
): { covariates: Covariates; outOfSample: Record<"values" | "both", number[][]> } {
  const weights = byGroup(known).map((share, at) => share * known[at].weight);
  const values: number[][] = [];
  for (const part of distinct(known.flatMap(({ heldOut }) => heldOut?.part ?? []))) {
    const members = [...known.keys()].filter((at) => known[at].heldOut?.part === part);
    const model = fitValues(
      columns,
      known.filter(({ heldOut }) => heldOut?.part !== part),
      classCount,
    );
    byValues(
      model,
      members.map((at) => known[at].sample),
    ).forEach((own, at) => (values[members[at]] = own));
  }
  const labels = [...Array(classCount).keys()];
  const observations = known.flatMap(({ heldOut, label }, at) => {
    if (!heldOut) return [];
    const [a, b] = [heldOut.images, values[at]].map(centredLogs);
    const terms = labels.map((each) => [a[each], b[each], ...labels.map((other) => Number(other === each))]);
    return { terms, label, weight: weights[at] };
  });
  // Both answers hold the classes' shares, and their sum should hold those once.
  const shares = labels.map(
    (label) => sum(weights.filter((_, at) => known[at].label === label)) / sum(weights),
  );
  const means = [1, 1, ...centredLogs(shares).map((log) => -log)];
  const [images, valuesFactor, ...biases] = fitRegression(observations, {
    means,
    precisions: means.map(() => PRECISION),
  });
  const join = { images, values: valuesFactor, biases };
  return {
    covariates: { ...fitValues(columns, known, classCount), join },
    outOfSample: {
      values: known.flatMap(({ heldOut }, at) => (heldOut ? [values[at]] : [])),
      both: known.flatMap(({ heldOut }, at) => (heldOut ? [joined(join, heldOut.images, values[at])] : [])),
    },
  };
}

/** Joins the samples' values to the probabilities that these models gave their images, if the models take any. */
export function withValues(
  models: StoredModel[],
  samples: readonly Described[],
  images: number[][],
): number[][] {
  if (!models[0].covariates) return images;
  const answers = models.map(({ covariates, ...model }) =>
    byValues(covariates!, samples).map((values, at) =>
      calibrated(joined(covariates!.join, images[at], values), model),
    ),
  );
  return images.map((own, at) => own.map((_, label) => mean(answers.map((each) => each[at][label]))));
}

/** The probabilities from the values alone. */
function byValues({ columns, regression }: ValuesModel, samples: readonly Described[]): number[][] {
  return termsOf(columns, samples).map((terms) => softmaxOf(regression.map((own) => dot(own, terms))));
}

function joined(join: Covariates["join"], images: number[], values: number[]): number[] {
  return softmaxOf(
    join.biases.map(
      (bias, label) => bias + join.images * logOf(images[label]) + join.values * logOf(values[label]),
    ),
  );
}

function fitValues(named: NamedColumn[], known: Known[], classCount: number): ValuesModel {
  const [samples, shares] = [known.map(({ sample }) => sample), byGroup(known)];
  const columns = named.map((column) => fitColumn(column, samples, shares));
  const labels = [...Array(classCount).keys()];
  const rows = termsOf(columns, samples);
  const observations = rows.map((row, at) => ({
    terms: labels.map((label) => labels.flatMap((each) => (each === label ? row : row.map(() => 0)))),
    label: known[at].label,
    weight: shares[at] * known[at].weight,
  }));
  const precisions = labels.flatMap(() =>
    rows[0].map((_, term) => (term === 0 ? BIAS_PRECISION : PRECISION)),
  );
  const coefficients = fitRegression(observations, { means: precisions.map(() => 0), precisions });
  const { length } = rows[0];
  return {
    columns,
    regression: labels.map((label) => coefficients.slice(label * length, (label + 1) * length)),
  };
}

/** A patient's values are one observation, however many images repeat them. */
function byGroup(known: Known[]): number[] {
  const sizes = countsOf(known.map(({ sample }) => sample.group));
  return known.map(({ sample }) => 1 / sizes.get(sample.group)!);
}

function centredLogs(probabilities: number[]): number[] {
  const logs = probabilities.map(logOf);
  const centre = mean(logs);
  return logs.map((log) => log - centre);
}
