import { stringify } from "csv-stringify/browser/esm/sync";
import { z } from "zod";
import { listImages } from "../data/sources/sources.js";
import { framingOf } from "../evaluate/classifier.js";
import { mostLikely } from "../evaluate/metrics.js";
import type { Platform } from "./platform.js";
import { openImages } from "./steps/data.js";
import { deviceOptions, forInference, onDevice } from "./steps/device.js";
import { checkOptions, Job, jobOptions, pathOption, pathsOption } from "./steps/job.js";
import { withClassifier } from "./steps/scoring.js";

const predictOptions = z.strictObject({
  /** A model's or a run's folder, or `hf:OWNER/NAME`. */
  model: pathOption,
  /** Files or folders. */
  images: pathsOption,
  ...deviceOptions,
  ...jobOptions,
});

export type PredictOptions = z.input<typeof predictOptions>;

export interface PredictedImage {
  image: string;
  label: string;
  /** By the name of the class. */
  probabilities: Record<string, number>;
}

/** Classifies images. */
export async function predict(platform: Platform, given: PredictOptions): Promise<PredictedImage[]> {
  const options = checkOptions(predictOptions, given);
  const job = new Job(platform, options);
  const model = await job.readClassifier(options.model);
  const { classes } = model;
  job.emit({ kind: "model", classes });
  const files = await listImages(platform.files, options.images);
  const images = await openImages(job, files, framingOf(model));
  const predictions = await onDevice(job, forInference(options), (device) =>
    withClassifier(device, model, ({ predictor }) =>
      predictor.predict(
        images.samples,
        (sample) => images.picture(sample, "image", "evaluation"),
        job.progress("Predicting"),
      ),
    ),
  ).finally(() => images.close());
  return predictions.map(({ probabilities }, index) => predictedImage(files[index], probabilities, classes));
}

export function predictedImage(image: string, probabilities: number[], classes: string[]): PredictedImage {
  return {
    image,
    label: classes[mostLikely(probabilities)],
    probabilities: Object.fromEntries(classes.map((name, index) => [name, probabilities[index]])),
  };
}

/** `classes` gives the order of the columns, since an object puts names such as "2" first. */
export function predictionsCsv(rows: PredictedImage[], classes: string[]): string {
  const header = ["image", "label", ...classes.map((name) => `p_${name}`)];
  const lines = rows.map(({ image, label, probabilities }) => [
    image,
    label,
    ...classes.map((name) => probabilities[name].toFixed(6)),
  ]);
  return stringify([header, ...lines], { escape_formulas: true });
}
