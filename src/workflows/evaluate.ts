import { z } from "zod";
import { refuseIfAny } from "../data/inspect.js";
import { assess, type Assessment } from "../evaluate/assessment.js";
import { ClassMerge } from "../evaluate/class-merge.js";
import { preprocessingOf } from "../evaluate/classifier.js";
import { shiftTestOf, type Shift } from "../evaluate/out-of-distribution/shift.js";
import { checkSubgroups, subgroupsOf, type Subgroup } from "../evaluate/subgroups.js";
import type { Decision } from "../models/stored.js";
import { headline, type Headline } from "../report/headline.js";
import { jsonText } from "./folders/json-files.js";
import { digestOfModel } from "../records/run-record.js";
import { predictionsFile } from "./folders/study-outcome.js";
import { modelsIn, readClassifiers } from "./folders/report-records.js";
import { SCORED_PREDICTIONS, SCORES } from "./outputs/kinds.js";
import { type Output, type OutputKind, outputOptions, Outputs } from "./outputs/outputs.js";
import type { Platform } from "./platform.js";
import { suitedTo } from "./steps/covariates.js";
import { dataOptions, openDataset, sourceOf } from "./steps/data.js";
import { decisionOptions, withDecision } from "./steps/decision.js";
import { deviceOptions, forInference, onDevice } from "./steps/device.js";
import { checkOptions, Job, jobOptions, pathOption } from "./steps/job.js";
import { modelReadingOptions, readingFor, refuseWholeFrames } from "./steps/model-reading.js";
import { exposureOfModels, unseenAmong } from "./steps/leaks.js";
import { asOneFold, byOption, ensembleOf, scoreSoundSamples, viewsOption } from "./steps/scoring.js";

export const evaluateOptions = z.strictObject({
  /** A model's or a run's folder, `hf:OWNER/NAME`, or a study or one of its variants, whose folds score together. */
  model: pathOption,
  ...dataOptions,
  ...modelReadingOptions,
  views: viewsOption,
  ...decisionOptions,
  by: byOption,
  predictions: pathOption
    .regex(/\.csv$/i, "must end in .csv")
    .optional()
    .meta({ value: "file", help: "write each sample's prediction to a CSV file" }),
  scores: pathOption
    .regex(/\.json$/i, "must end in .json")
    .optional()
    .meta({
      value: "file",
      help: "write the metrics to a JSON file, which export can put on the model's card",
    }),
  ...outputOptions,
  ...deviceOptions,
  ...jobOptions,
});

export type EvaluateOptions = z.input<typeof evaluateOptions>;

export interface Evaluation extends Assessment {
  /** For each value of each column in `by`. */
  subgroups?: Subgroup[];
  /** How far the images lie from those that the model learnt from, if it can tell. */
  shift?: Shift;
  /** What was scored, and how, so that these scores go on no other model's card. */
  scored: {
    /** A digest of each model's weights, classes and preprocessing. */
    weights: string[];
    decision?: Decision;
    modality: "image" | "paired";
    views: number;
    /** Set if the model's classes were merged. */
    merged?: boolean;
  };
  /** The figure that the terminal and a report lead with. */
  headline: Headline;
}

/** Scores a model on labelled data. */
export async function evaluate(platform: Platform, given: EvaluateOptions): Promise<Evaluation> {
  const options = checkOptions(evaluateOptions, given);
  const outputs = new Outputs(platform, options);
  const job = new Job(outputs.platform, options);
  const { by, views } = options;
  const outputOf = (name: "predictions" | "scores", kind: OutputKind): Output | false =>
    options[name] !== undefined && { path: options[name], kind, option: name };
  const [predictions, scores] = [outputOf("predictions", SCORED_PREDICTIONS), outputOf("scores", SCORES)];
  // Another run's own test results are of the same kind, and are no earlier output of this job.
  for (const path of [options.predictions, options.scores])
    if (path) outputs.inputs.addModel(platform.paths.dirname(path));
  await outputs.claim([predictions, scores]);
  const references = await modelsIn(platform, options.model);
  let models = await readClassifiers(job, references);
  const [{ reading }] = models;
  const request = await readingFor(job, models[0], options, options.data);
  const { modality } = request;
  const merge = ClassMerge.of(models[0].classes, options.mapLabel);
  const mapLabel =
    merge?.mapping(options.mapLabel!, reading?.mapLabel) ?? options.mapLabel ?? reading?.mapLabel;
  if (merge) job.status(merge.describe());
  const needs = {
    preprocessing: preprocessingOf(models[0]),
    modalities: [modality],
    heldOutOnly: true,
    ...(models[0].pooling ? { views: [], cases: "groups" as const } : { views: ["evaluation" as const] }),
  };
  const dataset = await openDataset(job, sourceOf({ ...request, mapLabel }), needs);
  try {
    const { leaks, ...unseen } = await unseenAmong(
      dataset.samples,
      await exposureOfModels(job, ...references),
    );
    refuseWholeFrames(reading, unseen.samples, request);
    job.note(...dataset.warnings);
    checkSubgroups(unseen.samples, by);
    const entries = unseen.samples.map((sample) => ({ sample, problems: [] }));
    models = suitedTo(job, models, entries);
    refuseIfAny(entries.flatMap(({ problems }) => problems));

    const { samples, cases, warnings } = await onDevice(job, forInference(options), async (device) => {
      for (const [at, reference] of references.entries())
        models[at] = await withDecision({ job, device, modality, views }, reference, models[at], {
          ...options,
          merge,
        });
      return scoreSoundSamples(
        device,
        models,
        { dataset, ...unseen, modality, views },
        job.progress("Scoring"),
      );
    });
    const { classes, decision } = ensembleOf(models);
    if (predictions) {
      const rows = asOneFold(cases, samples, { variant: "", modality });
      await outputs.write(predictions, predictionsFile(rows, classes, []));
    }
    const assessment = assess(cases, classes, decision);
    const weights: string[] = [];
    for (const model of models) weights.push(await digestOfModel(model));
    const shift = shiftTestOf(models[0], cases);
    const evaluation = {
      ...assessment,
      warnings: [...leaks, ...warnings, ...assessment.warnings, ...(shift?.warnings() ?? [])],
      ...(by.length > 0 && { subgroups: subgroupsOf(cases, samples, { classes, by }) }),
      scored: { weights, ...(decision && { decision }), modality, views, ...(merge && { merged: true }) },
      headline: headline({ pooled: assessment }),
      ...(shift && { shift: shift.result() }),
    };
    if (scores) await outputs.write(scores, jsonText(evaluation));
    return evaluation;
  } finally {
    await dataset.close();
  }
}
