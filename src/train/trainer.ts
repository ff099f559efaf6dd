import type { ResidentPictures } from "../data/augment/resident-pictures.js";
import { option } from "../errors.js";
import { computeMetrics } from "../evaluate/metrics.js";
import { Predictor } from "../evaluate/predictor.js";
import { weightedLoss } from "../evaluate/scores.js";
import type { Device } from "../gpu/device.js";
import { createNetwork, type Network } from "../models/network.js";
import { Parameters } from "../nn/parameters.js";
import type { StoredModel, Weights } from "../models/stored.js";
import { Adversary } from "./adversary.js";
import type { EpochLog } from "./checkpoint.js";
import { batchesOf, exampleCount, exampleOf, feedOptionsOf, keyOf } from "./examples.js";
import { frozenTest, hasFixedFeatures, needsWholeBatch } from "./freezing.js";
import { FrozenFeatures, type FeatureStore } from "./frozen-features.js";
import { featuresFor, roomForPictures, type PlanFeatures } from "./inputs.js";
import { KeptWeights } from "./kept-weights.js";
import { MapEntropy } from "./map-entropy.js";
import { objectiveOf, sumLosses, type Losses } from "./objectives/index.js";
import { Optimizer } from "./optimizer.js";
import { classWeightsOf, labelIndices, type Plan } from "./plan.js";
import { learningRateAt } from "./schedule.js";
import { StepQueue } from "./step-queue.js";
import { TrainingStep, type Example } from "./step.js";

export interface StepReport {
  /** Both count from 1, and so end at the recipe's epochs and at `steps`. */
  epoch: number;
  step: number;
  steps: number;
  /** How many images the step saw, paired ones included. */
  images: number;
  loss: number;
}

/** How far an epoch has come. */
export interface EpochProgress {
  steps: number;
  /** Those steps' share of the epoch's mean losses. */
  losses: Losses;
}

export const EPOCH_START: EpochProgress = { steps: 0, losses: sumLosses([]) };

/** Epochs count from 0. */
export function diverged(what: string, epoch: number): Error {
  return new Error(
    `${what} stopped being finite in epoch ${epoch + 1}. Train again with a lower ${option("lr")} or ${option("precision", "f32")}, into another ${option("out")}.`,
  );
}

/** A model on a device with its optimizer, trained an epoch at a time. */
export class Trainer {
  readonly parameters: Parameters;
  readonly optimizer: Optimizer;
  readonly step: TrainingStep;
  /** The best epoch's weights. */
  readonly best: KeptWeights;
  private readonly network: Network;
  private readonly teachers: Network[];
  private readonly adversary?: Adversary;
  private readonly entropy?: MapEntropy;
  private readonly labels: number[];
  private predictor: Predictor;
  private resident?: ResidentPictures;
  private readonly frozen?: FrozenFeatures;
  private features?: PlanFeatures;
  private readonly queue: StepQueue;

  constructor(
    private readonly device: Device,
    private plan: Plan,
    private readonly model: StoredModel,
    { teachers = {}, features }: { teachers?: Record<string, StoredModel>; features?: FeatureStore } = {},
  ) {
    const { recipe, splits } = plan;
    this.parameters = new Parameters(device, model.weights, { frozen: frozenTest(plan) });
    this.optimizer = new Optimizer(this.parameters, { ...recipe, kind: recipe.optimizer });
    this.best = new KeptWeights(this.parameters);
    this.network = createNetwork(model.architecture, this.parameters);
    this.teachers = Object.values(teachers).map(({ architecture, weights }) =>
      createNetwork(architecture, new Parameters(device, weights, { frozen: () => true })),
    );
    if (objectiveOf(recipe).adversary) this.adversary = new Adversary(device, plan);
    if (hasFixedFeatures(plan))
      this.frozen = new FrozenFeatures(this.network, model, features, recipe.augment === "copies");
    const network = this.frozen?.rest ?? this.network;
    this.step = new TrainingStep(network, this.optimizer, {
      feed: this.frozen?.feed ?? feedOptionsOf(plan),
      recipe,
      classWeights: classWeightsOf(recipe, splits.train, model.classes),
      teachers: Object.fromEntries(Object.keys(teachers).map((name, at) => [name, this.teachers[at]])),
      adversary: this.adversary,
    });
    this.queue = new StepQueue(this.step);
    this.predictor = new Predictor(network, this.frozen?.feed ?? model.preprocessing, true);
    this.entropy = MapEntropy.of(this.network, plan);
    this.labels = labelIndices(splits.train, model.classes);
  }

  /** Gets ready to train. With a frozen backbone, that computes the features that are not yet known. */
  async fit(onProgress?: (done: number, total: number) => void): Promise<void> {
    await this.fitBatch();
    if (this.frozen) this.features = await featuresFor(this.plan, this.frozen, onProgress);
    // A batch that had to be split needs all the memory that there is.
    else if (this.step.microBatch >= this.largestBatch()) await this.keepPicturesOnDevice();
  }

  /** Finds how much of a batch the device can take at once. */
  fitBatch(): Promise<void> {
    const largest = this.largestBatch();
    const [paired, needer] = [!!objectiveOf(this.plan.recipe).needsPairs, needsWholeBatch(this.plan)];
    if (needer) return this.step.fitWhole(largest, paired, needer);
    return this.step.fit(largest, paired, this.plan.microBatch);
  }

  /** What a checkpoint holds beside the weights. */
  async readState(): Promise<Weights> {
    return new Map([...(await this.optimizer.read()), ...((await this.adversary?.read()) ?? [])]);
  }

  /** Takes the weights and that state. */
  restore(tensors: Weights): void {
    for (const part of [this.parameters, this.optimizer, this.adversary]) part?.write(tensors);
  }

  async examples(indices: number[], epoch: number): Promise<Example[]> {
    const features = this.features
      ? indices.map((index) => this.features!.train[index])
      : await this.frozen?.of(indices, async (index) => (await exampleOf(this.plan, index, 0)).image);
    const withLabel = async (index: number, row: number): Promise<Example> => ({
      ...(features
        ? { image: features[row], key: keyOf(this.plan, index, epoch) }
        : await exampleOf(this.plan, index, epoch)),
      label: this.labels[index % this.labels.length],
    });
    return Promise.all(indices.map(withLabel));
  }

  /**
   * Goes on with an epoch until it is `whole`, or until `pause`, which is asked every few steps, says so.
   * Epochs count from 0, and `lr` is the last step's.
   */
  async trainEpoch(
    epoch: number,
    from: EpochProgress,
    { onStep, pause }: { onStep(this: void, report: StepReport): void; pause(this: void): boolean },
  ): Promise<EpochProgress & { lr: number; whole: boolean }> {
    const batches = batchesOf(this.plan, epoch);
    const rateAt = (step: number): number => learningRateAt(this.plan.recipe, epoch, step, batches.length);
    let { steps, losses } = from;
    const onLosses = (terms: Losses, examples: Example[]): void => {
      const loss = Object.values(terms).reduce((sum, term) => sum + term);
      if (!Number.isFinite(loss)) throw diverged("The loss", epoch);
      losses = sumLosses([losses, terms], [1, examples.length / exampleCount(this.plan)]);
      const images = examples.length + examples.filter(({ paired }) => paired).length;
      onStep({ epoch: epoch + 1, step: ++steps, steps: batches.length, images, loss });
    };
    const examplesOf = (step: number): Promise<Example[]> => this.examples(batches[step], epoch);
    await this.queue.run({ first: steps, end: batches.length, examplesOf, rateAt, onLosses, pause });
    return { steps, losses, lr: rateAt(steps - 1), whole: steps >= batches.length };
  }

  async validate(
    onProgress?: (done: number, total: number) => void,
  ): Promise<NonNullable<EpochLog["validation"]>> {
    const { dataset, splits, recipe } = this.plan;
    const [samples, { classes }] = [splits.validation, this.model];
    const predictions = await (this.features
      ? this.predictor.predict(this.features.validation, (features) => features, onProgress)
      : this.predictor.predict(
          samples,
          (sample) => dataset.picture(sample, recipe.modality, "evaluation"),
          onProgress,
        ));
    const labels = labelIndices(samples, classes);
    const cases = predictions.map(({ probabilities }, at) => ({ probabilities, label: labels[at] }));
    const { loss, accuracy, auc } = computeMetrics(cases, classes);
    const weights = classWeightsOf(recipe, splits.train, classes);
    const weighted = weights && labels.some((label) => weights[label] > 0);
    return { loss, accuracy, auc, ...(weighted && { weightedLoss: weightedLoss(cases, weights) }) };
  }

  async mapEntropy(): Promise<number | undefined> {
    return this.entropy?.measure(this.step.microBatch);
  }

  dispose(): void {
    const companions = [this.adversary, ...this.teachers.map(({ parameters }) => parameters)];
    const programs = [this.frozen, this.entropy, this.predictor, this.step];
    for (const owned of [
      ...programs,
      this.resident,
      this.best,
      this.optimizer,
      this.parameters,
      ...companions,
    ])
      owned?.dispose();
  }

  private largestBatch(): number {
    return batchesOf(this.plan, 0).reduce((most, { length }) => Math.max(most, length), 0);
  }

  private async keepPicturesOnDevice(): Promise<void> {
    const resident = await roomForPictures(this.device, this.plan, this.largestBatch());
    if (!resident) return;
    this.resident = resident;
    this.plan = { ...this.plan, dataset: resident.serving(this.plan.dataset) };
    this.step.feedFrom(resident);
    this.predictor = new Predictor(this.network, { ...this.model.preprocessing, resident }, true);
  }
}
