import { classIndices } from "../data/labels.js";
import { evaluate } from "../evaluate/classifier.js";
import type { Metrics } from "../evaluate/metrics.js";
import { Predictor } from "../evaluate/predictor.js";
import type { Device } from "../gpu/device.js";
import type { Losses } from "../models/cross-modal.js";
import { Parameters } from "../models/parameters.js";
import type { StoredModel } from "../models/stored.js";
import { ViT } from "../models/vit.js";
import { isFrozen } from "./design.js";
import { batchesOf, exampleOf } from "./examples.js";
import { Optimizer } from "./optimizer.js";
import { classWeightsOf, type Plan } from "./plan.js";
import { learningRateAt } from "./recipe.js";
import { sumLosses, TrainingStep, type Example } from "./step.js";

export interface StepReport {
  /** Both count from 1, and so end at the recipe's epochs and at `steps`. */
  epoch: number;
  step: number;
  steps: number;
  /** Of both modalities. */
  images: number;
  loss: number;
}

/** A model on a device with its optimizer, trained an epoch at a time. */
export class Trainer {
  readonly parameters: Parameters;
  readonly optimizer: Optimizer;
  readonly step: TrainingStep;
  private readonly predictor: Predictor;
  private readonly labels: number[];

  constructor(
    device: Device,
    private readonly plan: Plan,
    private readonly model: StoredModel,
  ) {
    const { recipe, dataset, splits } = plan;
    this.parameters = new Parameters(device, model.weights, {
      frozen: (name) => isFrozen(name, recipe.freeze),
    });
    this.optimizer = new Optimizer(this.parameters, { ...recipe, kind: recipe.optimizer });
    const vit = new ViT(model.architecture, this.parameters);
    this.step = new TrainingStep(vit, this.optimizer, {
      feed: { ...model.preprocessing, imageSize: recipe.imageSize, largestPicture: dataset.largestPicture },
      alignment: recipe,
      classWeights: classWeightsOf(recipe, splits.train, model.classes),
    });
    this.predictor = new Predictor(vit, model.preprocessing, true);
    this.labels = classIndices(
      splits.train.map(({ label }) => label),
      model.classes,
    );
  }

  /** Finds how much of a batch the device can take at once. */
  fit(): Promise<void> {
    const { recipe, splits } = this.plan;
    return this.step.fit(Math.min(recipe.batch, splits.train.length), recipe.alignment !== "none");
  }

  examples(places: number[], epoch: number): Promise<Example[]> {
    const withLabel = async (place: number): Promise<Example> => ({
      ...(await exampleOf(this.plan, place, epoch)),
      label: this.labels[place],
    });
    return Promise.all(places.map(withLabel));
  }

  /** Gives the mean losses and the last learning rate. Epochs count from 0. */
  async trainEpoch(
    epoch: number,
    onStep?: (report: StepReport) => void,
  ): Promise<{ lr: number; losses: Losses<number> }> {
    const batches = batchesOf(this.plan, epoch);
    const results: Losses<number>[] = [];
    const finish = async (pending: Promise<Losses<number>>, examples: Example[]): Promise<void> => {
      const losses = await pending;
      const loss = losses.image + losses.paired + losses.global + losses.local;
      if (!Number.isFinite(loss)) {
        throw new Error(
          `The loss stopped being finite in epoch ${epoch + 1}. Train again with a lower --lr or --precision f32, into another --out.`,
        );
      }
      const images = examples.length + examples.filter(({ paired }) => paired).length;
      results.push(losses);
      onStep?.({ epoch: epoch + 1, step: results.length, steps: batches.length, images, loss });
    };

    // While the GPU runs one step, the next is cropped, uploaded and queued behind it.
    let finishPrevious: (() => Promise<void>) | undefined;
    let lr = 0;
    for (const [index, places] of batches.entries()) {
      const examples = await this.examples(places, epoch);
      lr = learningRateAt(this.plan.recipe, epoch, index, batches.length);
      const pending = this.step.run(examples, lr);
      // Its failure surfaces when it is awaited, unless an earlier step's comes first.
      pending.catch(() => {});
      await finishPrevious?.();
      finishPrevious = () => finish(pending, examples);
    }
    await finishPrevious?.();
    return {
      lr,
      losses: sumLosses(
        results,
        batches.map(({ length }) => length / this.labels.length),
      ),
    };
  }

  score(split: "validation" | "test"): Promise<Metrics> {
    const { dataset, splits, recipe } = this.plan;
    const subset = { dataset, samples: splits[split], modality: recipe.modality };
    return evaluate({ predictor: this.predictor, classes: this.model.classes }, subset);
  }

  dispose(): void {
    for (const owned of [this.predictor, this.step, this.optimizer, this.parameters]) owned.dispose();
  }
}
