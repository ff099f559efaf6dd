// Trains the gated attention head. Each step packs as many whole bags as fit the rows of one recorded program.
import * as ops from "../../autograd/ops/index.js";
import { Tape } from "../../autograd/tape.js";
import { Tensor } from "../../autograd/tensor.js";
import { PART_ITEMS, type Bag } from "../../evaluate/bags/bag.js";
import { offsetsOf } from "../../evaluate/bags/pool-in-parts.js";
import { sum } from "../../evaluate/cases.js";
import type { Device } from "../../gpu/device.js";
import type { Program } from "../../gpu/program.js";
import { classify, embedItems, poolingShapes } from "../../models/pooling.js";
import { constant, initialTensor, uniform } from "../../nn/initialisers.js";
import { Parameters } from "../../nn/parameters.js";
import type { Weights } from "../../nn/weights.js";
import { Random } from "../../random.js";
import { LossRecord } from "../loss-record.js";
import { Optimizer } from "../optimizer.js";
import { decayed, type LabelledBag, type Lesson, type TrainedHead } from "./lesson.js";

/** A step has room for about this many bags of the usual size, and takes at most twice as many. */
const BAGS_A_STEP = 4;
/** Of a larger bag, each epoch draws this many items anew. Predictions read them all. */
export const MOST_TRAINING_ITEMS: number = 2 * PART_ITEMS;

export function firstAttentionWeights(standardisation: Weights, classCount: number, seed: number): Weights {
  const [
    {
      shape: [width],
    },
  ] = standardisation.values();
  return new Map(
    Array.from(poolingShapes("attention", width, classCount), ([name, shape]) => {
      const initialiser = name.endsWith(".bias") ? constant(0) : uniform(1);
      return [name, standardisation.get(name) ?? initialTensor(name, { shape, initialiser, block: 0 }, seed)];
    }),
  );
}

export async function trainAttentionHead(
  device: Device,
  { bags, recipe, onEpoch }: Lesson,
  first: Weights,
  { dropout = true }: { dropout?: boolean } = {},
): Promise<TrainedHead> {
  const rows = rowsFor(bags);
  const step = new AttentionStep(device, first, { rows, width: bags[0].bag.width, dropout, ...recipe });
  try {
    const epochs: TrainedHead["epochs"] = [];
    for (let epoch = 0; epoch < recipe.epochs; epoch++) {
      const random = new Random("items", recipe.seed, epoch);
      const batches = stepsOf(bags, recipe.seed, epoch);
      // A step's loss is divided by the mean weight of a step, so that a bag counts the same in any company.
      const divisor = sum(bags.map(({ weight }) => weight)) / batches.length;
      const rateAt = (at: number): number =>
        decayed(recipe.lr, (epoch + at / batches.length) / recipe.epochs);
      const losses: number[] = [];
      for (const [at, batch] of batches.entries()) {
        await step.submit(batch, { divisor, lr: rateAt(at), random });
        // Waiting now and then bounds the features that are queued for the device.
        if (at % 32 === 31 || at === batches.length - 1) losses.push(...(await step.collect()));
      }
      epochs.push({ lr: rateAt(0), loss: sum(losses) / batches.length });
      onEpoch?.();
    }
    return { pooling: { kind: "attention" }, weights: await step.parameters.read(), epochs };
  } finally {
    step.dispose();
  }
}

function sizeOf({ bag }: LabelledBag): number {
  return Math.min(bag.size, MOST_TRAINING_ITEMS);
}

function rowsFor(bags: LabelledBag[]): number {
  const sizes = bags.map(sizeOf);
  const usual = Math.min(MOST_TRAINING_ITEMS, Math.ceil((BAGS_A_STEP * sum(sizes)) / sizes.length));
  return sizes.reduce((most, size) => Math.max(most, size), usual);
}

/** The bags of each of an epoch's steps. They are shuffled, and each goes in the first step that has room for it. */
export function stepsOf(bags: LabelledBag[], seed: number, epoch: number): LabelledBag[][] {
  const rows = rowsFor(bags);
  const batches: { members: LabelledBag[]; free: number }[] = [];
  for (const each of new Random("bags", seed, epoch).shuffled(bags)) {
    const fits = batches.find(
      ({ members, free }) => free >= sizeOf(each) && members.length < 2 * BAGS_A_STEP,
    );
    const batch = fits ?? batches[batches.push({ members: [], free: rows }) - 1];
    batch.members.push(each);
    batch.free -= sizeOf(each);
  }
  return batches.map(({ members }) => members);
}

class AttentionStep {
  readonly parameters: Parameters;
  private readonly optimizer: Optimizer;
  private readonly losses: LossRecord;
  private readonly rows: Float32Array;
  private readonly program: Program<
    Record<"features" | "keys" | "offsets" | "labels" | "shares" | "loss", Tensor>
  >;

  constructor(
    device: Device,
    first: Weights,
    {
      rows,
      width,
      dropout,
      weightDecay,
    }: { rows: number; width: number; dropout: boolean; weightDecay: number },
  ) {
    const parameters = (this.parameters = new Parameters(device, first));
    this.optimizer = new Optimizer(parameters, { kind: "adamw", weightDecay });
    this.losses = new LossRecord(device);
    this.rows = new Float32Array(rows * width);
    this.program = device.compile(() => {
      const slots = 2 * BAGS_A_STEP;
      const [keys, offsets, labels] = [rows, slots + 1, slots].map((size) =>
        Tensor.zeros(device, [size], "u32"),
      );
      const [features, shares] = [Tensor.zeros(device, [rows, width]), Tensor.zeros(device, [slots, 1])];
      const tape = new Tape(device);
      const loss = tape.record(() => {
        const { values, pooling } = embedItems("attention", parameters, features, dropout ? keys : undefined);
        const logits = classify(parameters, ops.poolBags(values, offsets, pooling));
        return ops.sum(ops.multiply(ops.crossEntropy(logits, labels), shares), 0);
      });
      tape.backward(loss, this.optimizer.lossScale);
      return { features, keys, offsets, labels, shares, loss: loss.keep() };
    });
  }

  /** Slots that the batch leaves over hold empty bags, which have no share in the loss. */
  async submit(
    batch: LabelledBag[],
    { divisor, lr, random }: { divisor: number; lr: number; random: Random },
  ): Promise<void> {
    const { features, keys, offsets, labels, shares, loss } = this.program.outputs;
    const bySlot = (valueOf: (each: LabelledBag) => number): number[] =>
      Array.from({ length: labels.columns }, (_, slot) => (slot < batch.length ? valueOf(batch[slot]) : 0));
    const starts = offsetsOf(bySlot(sizeOf));
    for (const [slot, { bag }] of batch.entries())
      await drawItems(bag, this.rows.subarray(starts[slot] * bag.width), random);
    features.write(this.rows);
    keys.write(new Uint32Array(keys.columns).map(() => random.bits()));
    offsets.write(starts);
    labels.write(bySlot(({ label }) => label));
    shares.write(bySlot(({ weight }) => weight / divisor));
    this.program.run();
    this.losses.add({ loss });
    this.losses.endStep();
    this.optimizer.step(lr);
  }

  async collect(): Promise<number[]> {
    return (await this.losses.collect()).map(({ loss }) => loss);
  }

  dispose(): void {
    for (const owned of [this.program, this.losses, this.optimizer, this.parameters]) owned.dispose();
  }
}

/** Copies a bag's items to the start of `rows`: all of them or, by selection sampling, `MOST_TRAINING_ITEMS`. */
async function drawItems({ size, width, parts }: Bag, rows: Float32Array, random: Random): Promise<void> {
  let [left, wanted, end] = [size, Math.min(size, MOST_TRAINING_ITEMS), 0];
  for (const read of parts) {
    const part = await read();
    for (let start = 0; start < part.length; start += width, left--) {
      if (wanted < left && random.below(left) >= wanted) continue;
      rows.set(part.subarray(start, start + width), end);
      end += width;
      wanted--;
    }
  }
}
