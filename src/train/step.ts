import { add } from "../autograd/ops/index.js";
import { Tape } from "../autograd/tape.js";
import { Tensor } from "../autograd/tensor.js";
import type { Crop } from "../data/augment/crops.js";
import { createFeed, type Feed, type Input, type InputOptions } from "../data/augment/feeds.js";
import type { ResidentPictures } from "../data/augment/resident-pictures.js";
import { option } from "../errors.js";
import { TooLargeError } from "../gpu/memory.js";
import { ProgramCache } from "../gpu/program-cache.js";
import type { Network } from "../models/network.js";
import { hash } from "../random.js";
import { LossRecord } from "./loss-record.js";
import { objectiveOf, type Losses } from "./objectives/index.js";
import type { Companions } from "./objectives/objective.js";
import type { Optimizer } from "./optimizer.js";
import type { Recipe } from "./recipe.js";

/** A sample as one step sees it. */
export interface Example {
  image: Input;
  paired?: Crop;
  label: number;
  /** Random bits for its dropout. */
  key: number;
}

export interface StepOptions extends Companions {
  feed: InputOptions;
  /** Names the objective, and holds its settings. */
  recipe: Recipe;
  classWeights?: number[];
}

interface Recorded {
  feed: Feed;
  labels: Tensor;
  keys: Tensor;
  terms: Record<string, Tensor>;
}

/** A training step, from bytes to updated weights. It is compiled once for each shape of batch. */
export class TrainingStep {
  /** The most samples that run at once. A larger batch runs in micro-batches, whose gradients add up. */
  microBatch: number = Infinity;
  readonly programs: ProgramCache<[samples: number, pairs: number, batch: number], Recorded>;
  private readonly losses: LossRecord;

  constructor(
    private readonly network: Network,
    private readonly optimizer: Optimizer,
    private readonly options: StepOptions,
  ) {
    const { device } = network.parameters;
    const { recipe, teachers, adversary } = options;
    this.losses = new LossRecord(device);
    this.programs = new ProgramCache(device, (samples, pairs, batch) => {
      const count = samples + pairs;
      const feed = createFeed(device, count, options.feed);
      const labels = Tensor.zeros(device, [count], "u32");
      const keys = Tensor.zeros(device, [count], "u32");
      const classWeights =
        options.classWeights && Tensor.from(device, [options.classWeights.length], options.classWeights);

      const tape = new Tape(device);
      const targets = { labels, classWeights, labelSmoothing: recipe.labelSmoothing, teachers, adversary };
      const inputs = { images: feed.images, keys, samples, pairs, divisor: batch, ...targets };
      const terms = tape.record(() => objectiveOf(recipe).loss(network, inputs, recipe));
      const [first, ...others] = Object.values(terms);
      const total = others.length > 0 ? tape.record(() => add(first, ...others)) : first;
      tape.backward(total, optimizer.lossScale);
      for (const term of Object.values(terms)) term.keep();
      return { feed, labels, keys, terms };
    });
  }

  /** Sets `microBatch` to the size `chosen`, or else to what fits the device, for batches of up to this many samples. */
  async fit(batch: number, paired: boolean, chosen?: number): Promise<void> {
    const sizesOf = (samples: number): [number, number, number] => [samples, paired ? samples : 0, batch];
    this.microBatch = Math.min(batch, chosen ?? (await this.programs.largestMicroBatch(batch, sizesOf)));
    if (chosen)
      await this.reserve(sizesOf(this.microBatch), `Set a smaller ${option("microBatch")}, or none.`);
  }

  /** Takes the memory for a batch that `needer`, such as batch norm, cannot have split. */
  async fitWhole(batch: number, paired: boolean, needer: string): Promise<void> {
    this.microBatch = batch;
    const advice = `A batch must run whole for ${needer}, so a smaller ${option("batch")} would help.`;
    await this.reserve([batch, paired ? batch : 0, batch], advice);
  }

  private async reserve(sizes: [number, number, number], advice: string): Promise<void> {
    try {
      await this.programs.get(...sizes).reserve();
    } catch (cause) {
      throw cause instanceof TooLargeError
        ? new TooLargeError(`${cause.message} ${advice}`, { cause })
        : cause;
    }
  }

  /** Submits the whole step, and does not wait for it. */
  submit(examples: Example[], learningRate: number): void {
    const pairsFirst = examples.toSorted((a, b) => Number(!a.paired) - Number(!b.paired));
    this.options.adversary?.optimizer.prepare(learningRate);
    for (let start = 0; start < examples.length; start += this.microBatch)
      this.losses.add(this.accumulate(pairsFirst.slice(start, start + this.microBatch), examples.length));
    this.optimizer.step(learningRate);
    this.losses.endStep();
  }

  /** The losses of each step submitted since the last call. It resolves once the GPU has done those steps. */
  collect(): Promise<Losses[]> {
    return this.losses.collect();
  }

  /** One step alone, and its losses. */
  async run(examples: Example[], learningRate: number): Promise<Losses> {
    this.submit(examples, learningRate);
    return (await this.collect()).at(-1)!;
  }

  /** From now on, its feed knows these pictures. */
  feedFrom(resident: ResidentPictures): void {
    this.programs.dispose();
    this.options.feed = { ...this.options.feed, resident };
  }

  dispose(): void {
    this.programs.dispose();
    this.losses.dispose();
  }

  private accumulate(examples: Example[], batch: number): Recorded["terms"] {
    const pairs = examples.filter(({ paired }) => paired);
    const program = this.programs.get(examples.length, pairs.length, batch);
    const { feed, labels, keys, terms } = program.outputs;
    feed.write([...examples.map(({ image }) => image), ...pairs.map(({ paired }) => paired!)]);
    labels.write([...examples, ...pairs].map(({ label }) => label));
    keys.write([...examples.map(({ key }) => key), ...pairs.map(({ key }) => hash(key))]);
    program.run();
    return terms;
  }
}
