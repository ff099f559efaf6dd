import adamwKernel from "#kernels/optimizer/adamw.wgsl";
import findOverflowKernel from "#kernels/optimizer/find_overflow.wgsl";
import advanceKernel from "#kernels/optimizer/optimizer_advance.wgsl";
import sgdKernel from "#kernels/optimizer/sgd.wgsl";
import { Tensor } from "../autograd/tensor.js";
import { InputError } from "../errors.js";
import type { Program } from "../gpu/program.js";
import { Parameters, type Bank } from "../nn/parameters.js";
import type { Weights } from "../nn/weights.js";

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

function expectAmount(what: string, value: unknown, option?: string): void {
  if (typeof value === "number" && Number.isFinite(value) && value >= 0) return;
  throw new InputError(`${what} must be a number from 0, not ${String(value)}.`, { option });
}

function checkOptions(parameters: Parameters, options: OptimizerOptions): void {
  if (!(parameters instanceof Parameters)) throw new InputError("An Optimizer takes Parameters first.");
  if (options?.kind !== "sgd" && options?.kind !== "adamw") {
    const rate = options && "lr" in options ? " The learning rate goes to step()." : "";
    throw new InputError(
      `An optimizer's kind must be "sgd" or "adamw", not ${String(options?.kind)}.${rate}`,
      { option: "kind" },
    );
  }
  for (const name of ["momentum", "weightDecay", "clip"] as const)
    expectAmount(`An optimizer's ${name}`, options[name] ?? 0, name);
  if (options.kind === "adamw" && (options.momentum ?? 0) >= 1)
    throw new InputError("AdamW's momentum must be below 1.", { option: "momentum" });
}

/** Updates all trainable parameters with one dispatch a chunk, and clears their gradients. */
export class Optimizer {
  /** The seed for `tape.backward`. It keeps f16 gradients in range under mixed precision, and is 1 in f32. */
  readonly lossScale: Tensor;
  /** The learning rate's bits, and a flag that an overflow sets. */
  private readonly thisStep: Tensor;
  private readonly progress: Tensor;
  private readonly moments: Record<string, Bank>;
  private readonly program: Program;

  constructor(
    private readonly parameters: Parameters,
    private readonly options: OptimizerOptions,
  ) {
    checkOptions(parameters, options);
    const { device, trainable } = parameters;
    this.lossScale = Tensor.from(device, [1], [LOSS_SCALING[device.tuning.precision].first]);
    this.thisStep = Tensor.zeros(device, [2], "u32");
    this.progress = Tensor.zeros(device, [4]);
    const names = options.kind === "sgd" ? ["velocities"] : ["means", "squares"];
    this.moments = Object.fromEntries(names.map((name) => [name, trainable.mirror()]));
    this.program = device.compile(() => this.launchUpdate());
  }

  /** Applies the gradients so far. Under mixed precision, it skips a step in which any overflowed. */
  step(learningRate: number): void {
    this.prepare(learningRate);
    this.program.run();
  }

  /** @internal Comes before each update. */
  prepare(learningRate: number): void {
    expectAmount("The learning rate of step()", learningRate);
    this.thisStep.write(new Uint32Array(Float32Array.of(learningRate, 0).buffer));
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
    const tensors = [this.lossScale, this.thisStep, this.progress];
    for (const owned of [this.program, ...tensors, ...Object.values(this.moments)]) owned.dispose();
  }

  private get scalars(): [string, Tensor][] {
    return Object.entries({ "optimizer.loss_scale": this.lossScale, "optimizer.progress": this.progress });
  }

  /** @internal Appends the update to what is being recorded. */
  launchUpdate(): void {
    const { device, trainable, gradients } = this.parameters;
    const { kind, momentum = 0.9, weightDecay = 0, clip = 0 } = this.options;
    const { precision } = device.tuning;
    const bind = { this_step: this.thisStep, progress: this.progress, loss_scale: this.lossScale };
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
        bind: { ...bind, gradient_bits: bits },
        params: { count },
        threads: count,
      });
    }
    trainable.chunks.forEach((weights, index) => {
      const { f16Copy } = weights;
      const moments = Object.entries(this.moments).map(([name, bank]) => [name, bank.chunks[index]] as const);
      device.launch(kind === "sgd" ? sgdKernel : adamwKernel, {
        bind: {
          ...bind,
          ...Object.fromEntries(moments),
          weights,
          gradients: gradients.chunks[index],
          f16_copy: f16Copy,
        },
        constants: { F16_COPY: !!f16Copy },
        params: { ...params, count: weights.quads },
        threads: weights.quads,
      });
    });
    device.launch(advanceKernel, { bind, params, workgroup: 1, groups: 1 });
  }
}
