import { crossEntropy, sum } from "../autograd/ops/index.js";
import { Tape } from "../autograd/tape.js";
import { Tensor } from "../autograd/tensor.js";
import type { Crop } from "../data/augment/crops.js";
import { createFeed, type Feed, type Input, type InputOptions } from "../data/augment/feeds.js";
import { TooLargeError } from "../gpu/memory.js";
import { ProgramCache } from "../gpu/program-cache.js";
import {
  crossModalLoss,
  LOSS_NAMES,
  type Alignment,
  type Losses,
  type PairedBatch,
} from "../models/cross-modal.js";
import type { Network, Pass } from "../models/network.js";
import { ViT } from "../models/vit.js";
import { hash } from "../random.js";
import type { Optimizer } from "./optimizer.js";

/** A sample as one step sees it. */
export interface Example {
  image: Input;
  paired?: Crop;
  label: number;
  /** Random bits for its dropout. */
  key: number;
}

export interface StepOptions {
  feed: InputOptions;
  alignment: Alignment;
  dropout?: Pick<Pass, "encoderDropout" | "headDropout">;
  classWeights?: number[];
}

interface Part {
  feed: Feed;
  labels: Tensor;
  keys: Tensor;
  terms: Partial<Losses<Tensor>>;
}

export function sumLosses(all: Losses<number>[], weights?: number[]): Losses<number> {
  const sumOf = (name: keyof Losses<number>): number =>
    all.reduce((sum, losses, index) => sum + losses[name] * (weights?.[index] ?? 1), 0);
  return { image: sumOf("image"), paired: sumOf("paired"), global: sumOf("global"), local: sumOf("local") };
}

/** A training step, from bytes to updated weights. It is compiled once for each shape of batch. */
export class TrainingStep {
  /** The most samples that run at once. A larger batch runs in parts, whose gradients add up. */
  partSize: number = Infinity;
  readonly programs: ProgramCache<[samples: number, pairs: number, batch: number], Part>;

  constructor(
    private readonly network: Network,
    private readonly optimizer: Optimizer,
    options: StepOptions,
  ) {
    const { device } = network.parameters;
    this.programs = new ProgramCache(device, (samples, pairs, batch) => {
      const count = samples + pairs;
      const feed = createFeed(device, count, options.feed);
      const labels = Tensor.zeros(device, [count], "u32");
      const keys = Tensor.zeros(device, [count], "u32");
      const classWeights =
        options.classWeights && Tensor.from(device, [options.classWeights.length], options.classWeights);

      const tape = new Tape(device);
      const inputs = { images: feed.images, labels, keys, pairs, divisor: batch, classWeights };
      const { total, terms } = tape.record(() => lossOf(network, inputs, options));
      tape.backward(total, optimizer.lossScale);
      for (const term of Object.values(terms)) term.keep();
      return { feed, labels, keys, terms };
    });
  }

  /** Sets `partSize` to what fits the device, for batches of up to this many samples. */
  async fit(batch: number, paired: boolean): Promise<void> {
    this.partSize = await this.programs.largestPart(batch, (samples) => [
      samples,
      paired ? samples : 0,
      batch,
    ]);
  }

  /** Takes the memory for a batch that cannot run in parts, because of batch norm. */
  async fitWhole(batch: number): Promise<void> {
    this.partSize = batch;
    try {
      await this.network.parameters.device.reserve(() => this.programs.get(batch, 0, batch).commands());
    } catch (cause) {
      if (!(cause instanceof TooLargeError)) throw cause;
      throw new TooLargeError(
        `${cause.message} Batch norm needs a whole batch at once, so a smaller --batch would help.`,
        { cause },
      );
    }
  }

  /** Submits the whole step before it returns. The promise resolves once the GPU has done it. */
  run(examples: Example[], learningRate: number): Promise<Losses<number>> {
    const pairsFirst = examples.toSorted((a, b) => Number(!a.paired) - Number(!b.paired));
    const losses: Promise<Losses<number>>[] = [];
    for (let start = 0; start < examples.length; start += this.partSize) {
      const terms = this.accumulate(pairsFirst.slice(start, start + this.partSize), examples.length);
      if (start + this.partSize >= examples.length) this.optimizer.step(learningRate);
      losses.push(readLosses(terms));
    }
    return Promise.all(losses).then(sumLosses);
  }

  dispose(): void {
    this.programs.dispose();
  }

  private accumulate(examples: Example[], batch: number): Part["terms"] {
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

function lossOf(
  network: Network,
  batch: PairedBatch,
  options: StepOptions,
): ReturnType<typeof crossModalLoss> {
  if (network instanceof ViT) return crossModalLoss(network, batch, options.alignment);
  const pass = { ...options.dropout, keys: batch.keys };
  const logits = network.logits(network.features(batch.images, pass), pass);
  const image = sum(crossEntropy(logits, batch.labels, batch.classWeights), 0, 1 / batch.divisor);
  return { total: image, terms: { image } };
}

async function readLosses(terms: Part["terms"]): Promise<Losses<number>> {
  const present = LOSS_NAMES.filter((name) => terms[name]);
  const values = await Tensor.readAll(present.map((name) => terms[name]!));
  const losses = sumLosses([]);
  present.forEach((name, index) => (losses[name] = values[index][0]));
  return losses;
}
