import adamwKernel from "#kernels/optimizer/adamw.wgsl";
import findOverflowKernel from "#kernels/optimizer/find_overflow.wgsl";
import advanceKernel from "#kernels/optimizer/optimizer_advance.wgsl";
import sgdKernel from "#kernels/optimizer/sgd.wgsl";
import { Tensor } from "../autograd/tensor.js";
import type { Program } from "../gpu/program.js";
import type { Bank, Parameters } from "../nn/parameters.js";
import type { Weights } from "../models/stored.js";

export interface OptimizerOptions {
  kind: "sgd" | "adamw";
  /** SGD's momentum, or AdamW's β₁. 0.9 by default. */
  momentum?: number;
  /** On every parameter: L2 for SGD, decoupled for AdamW. */
  weightDecay?: number;
  /** Each element of the gradient is first clipped to ± this, unless it is 0. */
  clip?: number;
}

const ADAM_SQUARE_DECAY = 0.999;
const ADAM_EPSILON = 1e-8;
export const LOSS_SCALING = {
  f32: { first: 1, largest: 1 },
  // Starts low enough that a short run loses no step to finding the scale.
  mixed: { first: 2 ** 12, largest: 2 ** 20 },
};
const CLEAN_STEPS_TO_GROW = 500;

/** Updates all trainable parameters with one dispatch a chunk, and clears their gradients. */
export class Optimizer {
  /** The seed for `tape.backward`. It keeps f16 gradients in range under mixed precision, and is 1 in f32. */
  readonly lossScale: Tensor;
  private readonly learningRate: Tensor;
  private readonly progress: Tensor;
  private readonly overflowed: Tensor;
  private readonly moments: Record<string, Bank>;
  private readonly program: Program;

  constructor(parameters: Parameters, options: OptimizerOptions) {
    const { device, trainable } = parameters;
    this.lossScale = Tensor.from(device, [1], [LOSS_SCALING[device.tuning.precision].first]);
    this.learningRate = Tensor.zeros(device, [1]);
    this.progress = Tensor.zeros(device, [4]);
    this.overflowed = Tensor.zeros(device, [1], "u32");
    const names = options.kind === "sgd" ? ["velocities"] : ["means", "squares"];
    this.moments = Object.fromEntries(names.map((name) => [name, trainable.mirror()]));
    this.program = device.compile(() => this.launchUpdate(parameters, options));
  }

  /** Applies the gradients so far. Under mixed precision, it skips a step in which any overflowed. */
  step(learningRate: number): void {
    this.learningRate.write([learningRate]);
    this.program.run();
  }

  /** @internal */
  get update(): Program {
    return this.program;
  }

  /** How many steps were skipped for an overflow. */
  async skippedSteps(): Promise<number> {
    return (await this.progress.read())[3];
  }

  /** All its state, under names that start with `optimizer.`. */
  async read(): Promise<Weights> {
    const state: Weights = new Map();
    for (const [name, tensor] of this.scalars)
      state.set(name, { shape: [...tensor.shape], values: await tensor.read() });
    for (const [name, bank] of Object.entries(this.moments)) {
      for (const entry of await bank.read(`optimizer.${name}.`)) state.set(...entry);
    }
    return state;
  }

  write(state: Weights): void {
    for (const [name, tensor] of this.scalars) tensor.write(state.get(name)?.values ?? []);
    for (const [name, bank] of Object.entries(this.moments)) bank.write(state, `optimizer.${name}.`);
  }

  dispose(): void {
    const tensors = [this.lossScale, this.learningRate, this.progress, this.overflowed];
    for (const owned of [this.program, ...tensors, ...Object.values(this.moments)]) owned.dispose();
  }

  private get scalars(): [string, Tensor][] {
    return Object.entries({ "optimizer.loss_scale": this.lossScale, "optimizer.progress": this.progress });
  }

  private launchUpdate({ device, trainable, gradients }: Parameters, options: OptimizerOptions): void {
    const { kind, momentum = 0.9, weightDecay = 0, clip = 0 } = options;
    const { precision } = device.tuning;
    const { overflowed, progress } = this;
    const bind = { overflowed, progress, loss_scale: this.lossScale, learning_rate: this.learningRate };
    const params = {
      momentum,
      clip,
      weight_decay: weightDecay,
      mean_rate: 1 - momentum,
      square_rate: 1 - ADAM_SQUARE_DECAY,
      epsilon: ADAM_EPSILON,
      growth_interval: CLEAN_STEPS_TO_GROW,
      largest_scale: LOSS_SCALING[precision].largest,
    };

    for (const chunk of precision === "mixed" ? gradients.chunks : []) {
      const bits = new Tensor(device, chunk.shape, "u32", chunk.storage);
      const count = chunk.quads;
      device.launch(findOverflowKernel, {
        bind: { overflowed, gradient_bits: bits },
        params: { count },
        threads: count,
      });
    }
    trainable.chunks.forEach((weights, index) => {
      const moments = Object.entries(this.moments).map(([name, bank]) => [name, bank.chunks[index]] as const);
      device.launch(kind === "sgd" ? sgdKernel : adamwKernel, {
        bind: { ...bind, ...Object.fromEntries(moments), weights, gradients: gradients.chunks[index] },
        params: { ...params, count: weights.quads },
        threads: weights.quads,
      });
    });
    device.launch(advanceKernel, { bind, params, workgroup: 1, groups: 1 });
  }
}
