// A run whose samples are cases: their features, then the head, then the model that holds both.
import { groupBy } from "../../collections.js";
import { folderDepthOf, itemsOf } from "../../data/bags/gather.js";
import type { Sample } from "../../data/dataset.js";
import { refuseIfAny } from "../../data/inspect.js";
import { inItsRow } from "../../data/sources/listing.js";
import { assignFolds } from "../../data/splits/folds.js";
import { InputError } from "../../errors.js";
import { answerBags } from "../../evaluate/bags/bag-answers.js";
import type { Bag } from "../../evaluate/bags/bag.js";
import { rowsOf } from "../../evaluate/bags/pool-in-parts.js";
import { groupCount, mean } from "../../evaluate/cases.js";
import { logSumExp, softmaxOf } from "../../evaluate/logits.js";
import { computeMetrics } from "../../evaluate/metrics.js";
import type { Device } from "../../gpu/device.js";
import { withEncoderName } from "../../models/given-features.js";
import type { Weights } from "../../nn/weights.js";
import type { Checkpoint, EpochLog } from "../checkpoint.js";
import { startingModel } from "../design.js";
import { classWeightsOf, labelIndices, type Plan } from "../plan.js";
import { readingOf } from "../reading.js";
import type { RunObserver, RunStore } from "../run.js";
import { BagEncoder, encoderOf } from "./bag-encoder.js";
import { chooseHead, epochsToChoose, type ChosenHead, type Remember } from "./choose-head.js";
import type { Lesson } from "./lesson.js";

/** Attention takes long to train, and by itself has nothing to choose: its folds only calibrate it. */
const INNER_FOLDS = { attention: 3, others: 5 };
/** In a finished run's checkpoint: the training cases' logits from heads that did not learn from them. */
const OUT_OF_SAMPLE = "out_of_sample";

/** A checkpoint with no log holds the inner folds that are done. Features are kept as they are computed. */
export async function runPooledTraining(
  device: Device,
  plan: Plan,
  {
    store,
    observer,
    stop,
    checkpoint,
  }: { store: RunStore; observer: RunObserver; stop?: AbortSignal; checkpoint?: Checkpoint },
): Promise<EpochLog[]> {
  const { recipe, dataset, splits } = plan;
  const { classes } = dataset;
  const encoder = encoderOf(await startingModel(device, plan, classes));
  const bagOf = await bagsOf(
    new BagEncoder(device, encoder, dataset.reader, store.features?.bags),
    plan,
    (done, total) => {
      stop?.throwIfAborted();
      observer.onFeatures?.(done, total);
    },
  );

  const started = performance.now();
  const [labels, folds] = [labelIndices(splits.train, classes), innerFolds(plan)];
  const classWeights = classWeightsOf(recipe, splits.train, classes);
  let epochsDone = 0;
  const lesson: Lesson = {
    bags: splits.train.map((sample, at) => ({
      bag: bagOf(sample),
      label: labels[at],
      weight: classWeights?.[labels[at]] ?? 1,
      fold: folds[at],
    })),
    classCount: classes.length,
    recipe,
    onEpoch() {
      stop?.throwIfAborted();
      observer.onHeads?.(++epochsDone, epochs);
    },
  };
  const epochs = epochsToChoose(recipe.pool!, lesson);
  const head = await chooseHead(device, recipe.pool!, lesson, rememberIn(store, checkpoint));
  if (epochsDone < epochs) observer.onHeads?.(epochs, epochs);

  const validation = await validate(device, head, plan, splits.validation.map(bagOf));
  const seconds = Math.round((performance.now() - started) / recipe.epochs) / 1000;
  const log = head.epochs.map(({ lr, loss }, at): EpochLog => ({
    epoch: at + 1,
    lr,
    losses: { image: loss },
    ...(validation && at === recipe.epochs - 1 && { validation }),
    skippedSteps: 0,
    seconds,
  }));
  const pooling = { ...head.pooling, folderDepth: folderDepthOf(dataset.samples) };
  const weights = new Map([...encoder.weights, ...head.weights]);
  const architecture = withEncoderName(encoder.architecture, dataset.features?.encoder);
  await store.saveModel({ ...encoder, architecture, classes, weights, pooling, reading: readingOf(plan) });
  const tensors: Weights = new Map(head.weights);
  if (head.outOfSample) tensors.set(OUT_OF_SAMPLE, asTensor(Float32Array.from(head.outOfSample.flat())));
  await store.saveCheckpoint({ tensors, log });
  observer.onHead?.(pooling);
  await observer.onEpoch?.(log.at(-1)!);
  return log;
}

/** Each training case's inner fold, and its probabilities from a head that did not learn from that fold. */
export function outOfSampleOf(
  plan: Plan,
  { tensors }: Checkpoint,
): { part: number; images: number[] }[] | undefined {
  const logits = tensors.get(OUT_OF_SAMPLE)?.values;
  if (!logits) return undefined;
  const folds = innerFolds(plan);
  return rowsOf(logits, folds.length).map((own, at) => ({ part: folds[at], images: softmaxOf(own) }));
}

/** Encodes the test cases too, so that every file that cannot be read is named before any head trains. */
async function bagsOf(
  encoder: BagEncoder,
  { dataset: { samples } }: Plan,
  onProgress: (done: number, total: number) => void,
): Promise<(sample: Sample) => Bag> {
  const encoded = await encoder.encode(itemsOf(samples), onProgress).finally(() => encoder.dispose());
  refuseIfAny(encoded.flatMap((each, at) => ("problem" in each ? inItsRow(samples[at], each.problem) : [])));
  const bags = new Map(samples.map(({ items }, at) => [items, encoded[at] as Bag]));
  return ({ items }) => bags.get(items)!;
}

/** All 0 where some class has too few groups for them. */
function innerFolds({ splits: { train }, recipe }: Plan): number[] {
  const wanted = INNER_FOLDS[recipe.pool === "attention" ? "attention" : "others"];
  const fewest = Math.min(...Array.from(groupBy(train, ({ label }) => label).values(), groupCount));
  try {
    if (fewest >= 2) return assignFolds(train, Math.min(wanted, fewest), recipe.seed);
  } catch (error) {
    // Groups that mix classes may leave no way to deal them.
    if (!(error instanceof InputError)) throw error;
  }
  return train.map(() => 0);
}

function rememberIn(store: RunStore, checkpoint?: Checkpoint): Remember {
  const tensors: Weights = new Map(checkpoint?.tensors);
  return async (name, compute) => {
    if (!tensors.has(name)) {
      tensors.set(name, asTensor(await compute()));
      await store.saveCheckpoint({ tensors, log: [] });
    }
    return tensors.get(name)!.values;
  };
}

function asTensor(values: Float32Array): { shape: number[]; values: Float32Array } {
  return { shape: [values.length], values };
}

/** These cases choose nothing, since the inner folds have chosen all that there is to choose. */
async function validate(
  device: Device,
  { pooling: { kind }, weights }: ChosenHead,
  { dataset: { classes }, splits }: Plan,
  bags: Bag[],
): Promise<EpochLog["validation"]> {
  if (bags.length === 0) return undefined;
  const labels = labelIndices(splits.validation, classes);
  const logits = (await answerBags(device, { kind, weights }, bags)).map((answer) => answer.logits);
  const scored = logits.map((own, at) => ({ label: labels[at], probabilities: softmaxOf(own) }));
  const { accuracy, auc } = computeMetrics(scored, classes);
  return { loss: mean(logits.map((own, at) => logSumExp(own) - own[labels[at]])), accuracy, auc };
}
