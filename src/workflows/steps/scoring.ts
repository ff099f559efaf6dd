// Running stored models on images: one model, or a study's folds together.
import { z } from "zod";
import { imageColumns, type Dataset, type Modality, type Sample } from "../../data/dataset.js";
import { ImageCache } from "../../data/images/image-cache.js";
import { classIndices } from "../../data/labels.js";
import { InputError } from "../../errors.js";
import { mean, type GroupedCase } from "../../evaluate/cases.js";
import type { ClassMerge } from "../../evaluate/class-merge.js";
import { Classifier, preprocessingOf } from "../../evaluate/classifier.js";
import { withValues } from "../../evaluate/covariates/covariates.js";
import { ruleOf } from "../../evaluate/decision.js";
import { meanDecision } from "../../evaluate/operating-point.js";
import { scoringOutOfDistribution } from "../../evaluate/out-of-distribution/score.js";
import { MOST_VIEWS, type Predicting, type Prediction } from "../../evaluate/predictor.js";
import type { Device } from "../../gpu/device.js";
import type { Decision, OutOfDistribution, StoredModel } from "../../models/stored.js";
import type { OutOfFold } from "../../study/results.js";
import { overFrozenFeatures, type FeatureStore } from "../../train/frozen-features.js";
import { predictCases } from "./case-answers.js";
import { answerSoundCases } from "./damaged-slides.js";
import { newLoader } from "./data.js";
import type { Job } from "./job.js";

export const viewsOption: z.ZodDefault<z.ZodInt> = z
  .int()
  .min(1)
  .max(MOST_VIEWS)
  .default(1)
  .meta({
    section: "Decisions",
    value: "n",
    help: `average over this many flips and turns of each image, up to ${MOST_VIEWS}`,
  });

export const byOption = z
  .union(
    [z.string().transform((name) => [name]), z.array(z.string())],
    "must be a column or a list of columns",
  )
  .default([])
  .meta({
    section: "Results",
    value: "column",
    help: "also give results for each value of a sheet's column, or each range of a number; age:50,65 sets the ranges",
  });

/** Models of the same classes and preprocessing, whose probabilities are averaged. Often there is only one. */
export interface Ensemble extends Pick<StoredModel, "classes" | "decision"> {
  models: StoredModel[];
}

/** Labelled samples, and which of their images to look at. */
interface Subset {
  dataset: Dataset;
  samples: Sample[];
  modality: Modality;
  views?: number;
  features?: FeatureStore;
}

type OnProgress = (done: number, total: number) => void;

/** A model as one job scores it. Its own classes and decision stay, since its temperature comes before any merging. */
export interface ScoredModel extends StoredModel {
  merged?: { merge: ClassMerge; decision?: Decision };
}

export function ensembleOf(models: ScoredModel[]): Ensemble {
  return {
    models,
    classes: models[0].merged?.merge.classes ?? models[0].classes,
    decision: meanDecision(models.map((model) => (model.merged ?? model).decision)),
  };
}

/**
 * The predictor gives the models' mean probabilities, and the first one's features and out-of-distribution score. Nothing of them is left on the
 * device, which may be the caller's. With `features`, the models' backbones are frozen ones whose work is kept there.
 */
export async function withPredictor<T>(
  device: Device,
  models: StoredModel[],
  work: (predictor: Predicting) => Promise<T>,
  views?: number,
  features?: FeatureStore,
): Promise<T> {
  const classifiers: { predictor: Predicting; dispose(): void }[] = [];
  const predict: Predicting["predict"] = async (items, inputOf, onProgress) => {
    const all: Prediction[][] = [];
    for (const [index, { predictor }] of classifiers.entries()) {
      const report: OnProgress = (done, total) => onProgress?.(index * total + done, models.length * total);
      all.push(await predictor.predict(items, inputOf, report));
    }
    return all[0].map(({ probabilities, ...features }, at) => ({
      ...features,
      probabilities: probabilities.map((_, label) => mean(all.map((each) => each[at].probabilities[label]))),
    }));
  };
  try {
    for (const [at, model] of models.entries()) {
      const statistics = at === 0 ? model.likeness : undefined;
      classifiers.push(
        await (features
          ? overFrozenFeatures(device, model, features)
          : load(device, model, views, statistics)),
      );
    }
    return await work({ predict });
  } finally {
    for (const classifier of classifiers) classifier.dispose();
  }
}

async function load(
  device: Device,
  model: StoredModel,
  views?: number,
  statistics?: OutOfDistribution,
): Promise<{ predictor: Predicting; dispose(): void }> {
  const classifier = await Classifier.load(device, model, { views, earlyFeatures: statistics !== undefined });
  if (!statistics) return classifier;
  return {
    predictor: scoringOutOfDistribution(classifier.predictor, statistics),
    dispose: () => classifier.dispose(),
  };
}

/** For a data set that holds the models' evaluation views. The cases follow the models' order of the classes. */
export function scoreSamples(
  device: Device,
  models: StoredModel[],
  { dataset, samples, modality, views, features }: Subset,
  onProgress: OnProgress,
): Promise<GroupedCase[]> {
  return casesOf(models, samples, () =>
    models[0].pooling
      ? predictCases({ device, reader: dataset.reader, views, features, onProgress }, models, samples)
      : withPredictor(
          device,
          models,
          (predictor) =>
            predictor.predict(
              samples,
              (sample) => dataset.picture(sample, modality, "evaluation"),
              onProgress,
            ),
          views,
          features,
        ),
  );
}

/** As `scoreSamples`, but a case whose slide proves damaged is left out, and `warnings` names it. */
export async function scoreSoundSamples(
  device: Device,
  models: StoredModel[],
  subset: Subset,
  onProgress: OnProgress,
): Promise<{ samples: Sample[]; cases: GroupedCase[]; warnings: string[] }> {
  const { dataset, samples, views } = subset;
  if (!models[0].pooling)
    return { samples, cases: await scoreSamples(device, models, subset, onProgress), warnings: [] };
  labelsOf(samples, ensembleOf(models));
  const [sound, predictions, warnings]: [Sample[], Prediction[], string[]] = [[], [], []];
  const bench = { device, reader: dataset.reader, views, onProgress };
  for await (const { sample, answer } of answerSoundCases(bench, models, samples, (each) =>
    warnings.push(...each),
  )) {
    sound.push(sample);
    predictions.push({ probabilities: answer.probabilities, features: answer.features });
  }
  return {
    samples: sound,
    cases: await casesOf(models, sound, () => Promise.resolve(predictions)),
    warnings,
  };
}

/** What is needed to run models on samples whose images are still to be decoded. */
export interface Bench {
  job: Job;
  device: Device;
  modality: Modality;
  views?: number;
  features?: FeatureStore;
}

export function scoreFiles(bench: Bench, models: StoredModel[], samples: Sample[]): Promise<GroupedCase[]> {
  return casesOf(models, samples, () => predictFiles(bench, models, samples));
}

/** From the images alone. */
export async function predictFiles(
  { job, device, modality, views, features }: Bench,
  models: StoredModel[],
  samples: Sample[],
): Promise<Prediction[]> {
  if (models[0].pooling) {
    const onProgress = job.progress("Predicting");
    return predictCases({ device, reader: job.platform, views, features, onProgress }, models, samples);
  }
  const items = samples.map((sample) => sample[modality]!);
  const images = new ImageCache(newLoader(job.platform), {
    preprocessing: preprocessingOf(models[0]),
    views: ["evaluation"],
  });
  try {
    await images.load(items);
    const [problem] = items.flatMap((source) => images.problemWith(source) ?? []);
    if (problem) throw new InputError(problem);
    return await withPredictor(
      device,
      models,
      (predictor) =>
        predictor.predict(
          items,
          (source) => images.picture(source, "evaluation"),
          job.progress("Predicting"),
        ),
      views,
      features,
    );
  } finally {
    images.close();
  }
}

/** As if the samples were the one fold of a study. */
export function asOneFold(
  cases: GroupedCase[],
  samples: Sample[],
  { variant, modality }: { variant: string; modality: Modality },
): OutOfFold[] {
  return cases.map((each, sample) => ({
    ...each,
    ...{ variant, fold: 1, sample, ...imageColumns(samples[sample][modality]!) },
  }));
}

/** It comes before any predicting, so that a label which the models lack is refused at once. */
function labelsOf(samples: Sample[], { classes }: Ensemble): number[] {
  return classIndices(
    samples.map(({ label }) => label),
    classes,
  );
}

async function casesOf(
  models: ScoredModel[],
  samples: Sample[],
  predict: () => Promise<Prediction[]>,
): Promise<GroupedCase[]> {
  const ensemble = ensembleOf(models);
  const labels = labelsOf(samples, ensemble);
  const [rule, [{ classes, merged }]] = [ruleOf(ensemble), models];
  const readsImages = models.some(({ covariates }) => covariates?.join.images !== 0);
  const predictions = readsImages ? await predict() : undefined;
  const images = samples.map((_, at) => predictions?.[at].probabilities ?? classes.map(() => 1));
  return withValues(models, samples, images).map((probabilities, at) => ({
    label: labels[at],
    group: samples[at].group,
    probabilities: merged?.merge.probabilities(probabilities, classes) ?? probabilities,
    rule,
    outOfDistribution: predictions?.[at].outOfDistribution,
  }));
}

/** A head kept from a starting model may order the classes its own way. */
export function inOrderOf<Each extends GroupedCase>(
  classes: string[],
  ensemble: Pick<Ensemble, "classes" | "decision">,
  cases: Each[],
): Each[] {
  const order = classIndices(classes, ensemble.classes);
  const rule = ruleOf({ classes, decision: ensemble.decision });
  return cases.map((each) => ({
    ...each,
    label: order.indexOf(each.label),
    probabilities: order.map((index) => each.probabilities[index]),
    rule,
  }));
}
