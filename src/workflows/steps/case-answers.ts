// Running pooled models on cases. A study's folds share one frozen encoder, so each item is encoded once for all.
import { itemsOf } from "../../data/bags/gather.js";
import type { Sample } from "../../data/dataset.js";
import type { ImageReader } from "../../data/images/prepare.js";
import { inItsRow } from "../../data/sources/listing.js";
import { InputError, option } from "../../errors.js";
import { answerBags, type BagAnswer } from "../../evaluate/bags/bag-answers.js";
import type { Bag } from "../../evaluate/bags/bag.js";
import { mean, sum } from "../../evaluate/cases.js";
import { calibrated } from "../../evaluate/decision.js";
import { softmaxOf } from "../../evaluate/logits.js";
import type { Prediction } from "../../evaluate/predictor.js";
import type { Device } from "../../gpu/device.js";
import { givenOnly } from "../../models/covariates.js";
import type { StoredModel } from "../../models/stored.js";
import { BagEncoder } from "../../train/bags/bag-encoder.js";
import type { FeatureStore } from "../../train/frozen-features.js";

/** Cases are encoded together until they have this many items, which keeps batches full and memory bounded. */
const ITEMS_AT_ONCE = 1024;

export interface CaseBench {
  device: Device;
  reader: ImageReader;
  views?: number;
  features?: FeatureStore;
  /** Counts items. */
  onProgress(this: void, done: number, total: number): void;
}

/** From the images alone. With several models, each figure is the mean of theirs, and `features` is the first's. */
export interface CaseAnswer extends Prediction {
  /** What each item adds to the log odds of a class. */
  evidenceFor(label: number): Promise<number[]>;
  /** Each item's share of the case, if every head has attention. */
  attention?: number[];
}

/** An outcome for each case, in order, as soon as it is known. */
export async function* answerCases(
  { device, reader, views = 1, features, onProgress }: CaseBench,
  models: StoredModel[],
  samples: Sample[],
): AsyncGenerator<CaseAnswer | { problem: string }, undefined> {
  if (views > 1)
    throw new InputError(
      `${option("views", views)} does not apply to cases, whose items are each encoded once. Leave it out.`,
    );
  const [encoder, cases] = [new BagEncoder(device, models[0], reader, features?.bags), itemsOf(samples)];
  const total = sum(cases.map(({ length }) => length));
  try {
    for (let start = 0, end = 0, done = 0; start < cases.length; start = end) {
      let items = 0;
      while (end < cases.length && items < ITEMS_AT_ONCE) items += cases[end++].length;
      const encoded = await encoder.encode(cases.slice(start, end), (more) => onProgress(done + more, total));
      const bags = encoded.filter((each): each is Bag => !("problem" in each));
      const answers: BagAnswer[][] = [];
      for (const { pooling, weights } of models)
        answers.push(await answerBags(device, { ...pooling!, weights }, bags));
      onProgress((done += items), total);
      for (const [at, each] of encoded.entries()) {
        if ("problem" in each) yield { problem: inItsRow(samples[start + at], each.problem) };
        else
          yield together(
            models,
            answers.map((own) => own[bags.indexOf(each)]),
          );
      }
    }
  } finally {
    encoder.dispose();
  }
}

/** Refuses a case that cannot be read. */
export async function predictCases(
  bench: CaseBench,
  models: StoredModel[],
  samples: Sample[],
): Promise<Prediction[]> {
  const predictions: Prediction[] = [];
  for await (const answer of answerCases(bench, models, samples)) {
    if ("problem" in answer) throw new InputError(answer.problem);
    predictions.push({ probabilities: answer.probabilities, features: answer.features });
  }
  return predictions;
}

function together(models: StoredModel[], answers: BagAnswer[]): CaseAnswer {
  const cooled = (logits: number[], at: number): number[] => {
    const { temperature = 1 } = givenOnly("images", models[at]).decision ?? {};
    return logits.map((logit) => logit / temperature);
  };
  const attentions = answers.flatMap(({ attention }) => (attention ? [[...attention]] : []));
  return {
    probabilities: meanOf(
      answers.map(({ logits }, at) => calibrated(softmaxOf(logits), givenOnly("images", models[at]))),
    ),
    features: answers[0].vector,
    evidenceFor: async (label) =>
      meanOf((await Promise.all(answers.map((each) => each.evidenceFor(label)))).map(cooled)),
    ...(attentions.length === answers.length && { attention: meanOf(attentions) }),
  };
}

function meanOf(rows: number[][]): number[] {
  return rows[0].map((_, at) => mean(rows.map((row) => row[at])));
}
