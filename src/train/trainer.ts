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
import { FixedFeatures } from "./fixed-features.js";
import { frozenTest, hasFixedFeatures, needsWholeBatch } from "./freezing.js";
import { mapEntropy } from "./map-entropy.js";
import { objectiveOf, sumLosses, type Losses } from "./objectives/index.js";
import { Optimizer } from "./optimizer.js";
import { classWeightsOf, labelIndices, type Plan } from "./plan.js";
import { learningRateAt } from "./recipe.js";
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
  private readonly network: Network;
  private readonly teachers: Network[];
  private readonly adversary?: Adversary;
  private readonly predictor: Predictor;
  private readonly fixed?: FixedFeatures;
  private readonly labels: number[];

  constructor(
    device: Device,
    private readonly plan: Plan,
    private readonly model: StoredModel,
    teachers: Record<string, StoredModel> = {},
  ) {
    const { recipe, splits } = plan;
    this.parameters = new Parameters(device, model.weights, { frozen: frozenTest(plan) });
    this.optimizer = new Optimizer(this.parameters, { ...recipe, kind: recipe.optimizer });
    this.network = createNetwork(model.architecture, this.parameters);
    this.teachers = Object.values(teachers).map(({ architecture, weights }) =>
      createNetwork(architecture, new Parameters(device, weights, { frozen: () => true })),
    );
    if (objectiveOf(recipe).adversary) this.adversary = new Adversary(device, plan);
    if (hasFixedFeatures(plan)) this.fixed = new FixedFeatures(this.network, plan);
    const network = this.fixed?.rest ?? this.network;
    this.step = new TrainingStep(network, this.optimizer, {
      feed: this.fixed?.feed ?? feedOptionsOf(plan),
      recipe,
      classWeights: classWeightsOf(recipe, splits.train, model.classes),
      teachers: Object.fromEntries(Object.keys(teachers).map((name, at) => [name, this.teachers[at]])),
      adversary: this.adversary,
    });
    this.predictor = new Predictor(network, this.fixed?.feed ?? model.preprocessing, true);
    this.labels = labelIndices(splits.train, model.classes);
  }

  /** Gets ready to train. With frozen backbones, that computes all their features, and so takes a while. */
  async fit(onProgress?: (done: number, total: number) => void): Promise<void> {
    await this.fitBatch();
    await this.fixed?.computeAll(onProgress);
  }

  /** Finds how much of a batch the device can take at once. */
  fitBatch(): Promise<void> {
    const largest = batchesOf(this.plan, 0).reduce((most, { length }) => Math.max(most, length), 0);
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
    const features = await this.fixed?.at(indices);
    const withLabel = async (index: number, row: number): Promise<Example> => ({
      ...(features
        ? { image: features[row], key: keyOf(this.plan, index, epoch) }
        : await exampleOf(this.plan, index, epoch)),
      label: this.labels[index % this.labels.length],
    });
    return Promise.all(indices.map(withLabel));
  }

  /**
   * Goes on with an epoch until it is `whole`, or until `pause`, which is asked after each step, says so.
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
    const finish = async (pending: Promise<Losses>, examples: Example[]): Promise<void> => {
      const terms = await pending;
      const loss = Object.values(terms).reduce((sum, term) => sum + term);
      if (!Number.isFinite(loss)) throw diverged("The loss", epoch);
      losses = sumLosses([losses, terms], [1, examples.length / exampleCount(this.plan)]);
      const images = examples.length + examples.filter(({ paired }) => paired).length;
      onStep({ epoch: epoch + 1, step: ++steps, steps: batches.length, images, loss });
    };

    // While the GPU runs one step, the next is cropped, uploaded and queued behind it.
    let finishPrevious: (() => Promise<void>) | undefined;
    for (let index = from.steps; index < batches.length; index++) {
      const examples = await this.examples(batches[index], epoch);
      const pending = this.step.run(examples, rateAt(index));
      // Its failure surfaces when it is awaited, unless an earlier step's comes first.
      pending.catch(() => {});
      await finishPrevious?.();
      finishPrevious = () => finish(pending, examples);
      if (pause()) break;
    }
    await finishPrevious?.();
    return { steps, losses, lr: rateAt(steps - 1), whole: steps >= batches.length };
  }

  async validate(
    onProgress?: (done: number, total: number) => void,
  ): Promise<NonNullable<EpochLog["validation"]>> {
    const { dataset, splits, recipe } = this.plan;
    const [samples, { classes }] = [splits.validation, this.model];
    const predictions = await (this.fixed
      ? this.predictor.predict(await this.fixed.at(samples), (features) => features, onProgress)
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

  mapEntropy(): Promise<number | undefined> {
    return mapEntropy(this.network, this.plan);
  }

  dispose(): void {
    const companions = [this.adversary, ...this.teachers.map(({ parameters }) => parameters)];
    for (const owned of [
      this.fixed,
      this.predictor,
      this.step,
      this.optimizer,
      this.parameters,
      ...companions,
    ])
      owned?.dispose();
  }
}
