import { z } from "zod";
import { assess, type Assessment } from "../evaluate/assessment.js";
import { framingOf } from "../evaluate/classifier.js";
import type { Platform } from "./platform.js";
import { dataOptions, modalityOption, openDataset, sourceOf } from "./steps/data.js";
import { deviceOptions, forInference, onDevice } from "./steps/device.js";
import { checkOptions, Job, jobOptions, pathOption } from "./steps/job.js";
import { scoreSamples } from "./steps/scoring.js";

const evaluateOptions = z.strictObject({
  /** A model's or a run's folder, or `hf:OWNER/NAME`. */
  model: pathOption,
  ...dataOptions,
  modality: modalityOption,
  ...deviceOptions,
  ...jobOptions,
});

export type EvaluateOptions = z.input<typeof evaluateOptions>;

/** Scores a model on labelled data. */
export async function evaluate(platform: Platform, given: EvaluateOptions): Promise<Assessment> {
  const options = checkOptions(evaluateOptions, given);
  const job = new Job(platform, options);
  const { modality } = options;
  const model = await job.readClassifier(options.model);
  const dataset = await openDataset(job, sourceOf(options), {
    framing: framingOf(model),
    views: ["evaluation"],
    modalities: [modality],
  });
  try {
    const { samples } = dataset;
    job.note(...dataset.warnings);
    if (new Set(samples.map(({ split }) => split)).size > 1)
      job.note("this scores all of the data's own splits together. To score one, name its folder.");
    const cases = await onDevice(job, forInference(options), (device) =>
      scoreSamples(device, model, { dataset, samples, modality }, job.progress("Scoring")),
    );
    return assess(cases, model.classes);
  } finally {
    await dataset.close();
  }
}
