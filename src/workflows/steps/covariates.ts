// Clinical values: the option, the fit at the end of a run, and what a model does with data that lacks them.
import { z } from "zod";
import type { Sample } from "../../data/dataset.js";
import { hasColumn } from "../../data/labels.js";
import type { Entry } from "../../data/sources/listing.js";
import { InputError, option } from "../../errors.js";
import type { GroupedCase } from "../../evaluate/cases.js";
import {
  cellsOf,
  describeColumn,
  kindsOf,
  strangeValues,
  unreadable,
} from "../../evaluate/covariates/columns.js";
import { fitCovariates } from "../../evaluate/covariates/covariates.js";
import { calibrated } from "../../evaluate/decision.js";
import { shortHash } from "../../evaluate/leaks.js";
import { fitOperatingPoint, type DecisionOptions } from "../../evaluate/operating-point.js";
import { givenOnly } from "../../models/covariates.js";
import { covariatesSchema } from "../../models/io/case-schemas.js";
import type { Decision, StoredModel } from "../../models/stored.js";
import { listed, quoted } from "../../phrases.js";
import type { Study } from "../../study/study.js";
import { classWeightsOf, labelIndices, type Plan } from "../../train/plan.js";
import type { HeldOut } from "./held-out.js";
import type { Job } from "./job.js";

export const covariateOptions = {
  covariate: z
    .union(
      [z.string().transform((name) => [name]), z.array(z.string().trim().min(1, "must name a column"))],
      "must be a column or a list of columns",
    )
    .default([])
    .meta({
      section: "Cases",
      value: "column",
      help: "a column of clinical numbers or categories, to join to the images' answer",
    }),
};

/** Refuses, before any training, columns that could not be fitted at the end of this run. */
export function checkCovariatesFor({ dataset, splits, recipe }: Plan, names: string[] = []): void {
  if (kindsOf(dataset.samples, names).length === 0 || recipe.pool || splits.validation.length > 0) return;
  throw new InputError(
    `${option("covariate")} is weighed against the images on validation groups, and there are none. Hold some out with ${option("validation", 0.15)}.`,
  );
}

export function describeCovariates(samples: Sample[], names: string[] = []): string[] {
  return kindsOf(samples, names).map((column) => `Read ${describeColumn(column, samples)}.`);
}

/** Whether both models have the very same regressions, or neither has any. */
export function hasSameCovariates(...models: [StoredModel, StoredModel]): boolean {
  const [one, other] = models.map(
    ({ covariates }) => covariates && JSON.stringify(covariatesSchema.parse(covariates)),
  );
  return one === other;
}

/** What a study records of these columns. The digest changes with any of their values. */
export async function recordOfCovariates(
  samples: Sample[],
  names: string[] = [],
): Promise<Study["covariates"]> {
  const columns = kindsOf(samples, names).map(({ name }) => name);
  if (columns.length === 0) return undefined;
  return {
    columns,
    digest: await shortHash(JSON.stringify(columns.map((name) => [name, cellsOf(samples, name)]))),
  };
}

/** A run's model of the images, with the values joined to it. Each way of answering gets its own operating point. */
export function withCovariates(
  images: StoredModel,
  { dataset, splits, recipe }: Plan,
  { names, heldOut, options }: { names: string[]; heldOut: HeldOut[]; options: DecisionOptions },
): StoredModel {
  const { classes, decision } = images;
  const samples = recipe.pool ? splits.train : [...splits.train, ...splits.validation];
  const [labels, classWeights] = [
    labelIndices(samples, classes),
    classWeightsOf(recipe, splits.train, classes),
  ];
  const answers = new Map(
    heldOut.map(({ sample, part, probabilities }) => [
      sample,
      { part, images: calibrated(probabilities, images) },
    ]),
  );
  const known = samples.map((sample, at) => ({
    sample,
    label: labels[at],
    weight: classWeights?.[labels[at]] ?? 1,
    heldOut: answers.get(sample),
  }));
  const { covariates, outOfSample } = fitCovariates(kindsOf(dataset.samples, names), known, classes.length);
  // The regressions are fitted by their likelihood, so they need no temperature.
  const decide = (rows: number[][]): Decision | undefined => {
    if (!decision) return undefined;
    const calibration = { temperature: 1, classWeights: decision.classWeights };
    const scored = rows.map((row, at): GroupedCase => ({
      ...heldOut[at],
      probabilities: calibrated(row, { classes, decision: calibration }),
    }));
    return fitOperatingPoint(scored, classes, options, calibration);
  };
  return {
    ...images,
    covariates: { ...covariates, alone: { images: decision, values: decide(outOfSample.values) } },
    decision: decide(outOfSample.both),
  };
}

/**
 * The models as they can answer for this data: from the images alone, if it has none of their columns. An entry with
 * a value that cannot be read gets that as a problem.
 */
export function suitedTo(
  job: Job,
  models: StoredModel[],
  entries: Pick<Entry, "sample" | "problems">[],
): StoredModel[] {
  const [columns, samples] = [models[0].covariates?.columns ?? [], entries.map(({ sample }) => sample)];
  const lacking = columns.filter(({ name }) => !hasColumn(samples, name));
  const names = listed(lacking.map(({ name }) => quoted(name)));
  if (columns.length > 0 && lacking.length === columns.length) {
    job.status(`Answering from the images alone. To join the clinical values, give a sheet with ${names}.`);
    return models.map((model) => givenOnly("images", model));
  }
  if (lacking.length > 0)
    job.note(`the data has no column ${names}, so every value there counts as missing.`);
  for (const column of columns) {
    const cells = cellsOf(samples, column.name);
    job.note(...strangeValues(column, samples));
    entries.forEach(({ sample, problems }, at) => problems.push(...unreadable(column, cells[at], sample)));
  }
  return models;
}
