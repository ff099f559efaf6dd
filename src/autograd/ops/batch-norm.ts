import forward from "#kernels/norm/batch_norm.wgsl";
import backward from "#kernels/norm/batch_norm_backward.wgsl";
import backwardAffine from "#kernels/norm/batch_norm_backward_affine.wgsl";
import statisticsKernel from "#kernels/norm/batch_norm_statistics.wgsl";
import sumsKernel from "#kernels/norm/batch_norm_sums.wgsl";
import { InputError } from "../../errors.js";
import type { Launch } from "../../gpu/dispatch.js";
import { inParts } from "../parts.js";
import { rowTeams } from "../launchers/reductions.js";
import { expectLayer, expectShape, expectTensor } from "../shapes.js";
import { differentiate, recomputable, type Gradients } from "../tape.js";
import { clear, Tensor } from "../tensor.js";
import { throughRelu } from "./activation.js";

export interface NormLayer {
  weight: Tensor;
  bias: Tensor;
  /** Training changes these two in place. They are in f32, and get no gradient. */
  runningMean: Tensor;
  runningVariance: Tensor;
}

export interface NormOptions {
  /** Use the batch's statistics, and move the running ones a tenth of the way to them. */
  training?: boolean;
  epsilon?: number;
  /** Added before the ReLU. */
  residual?: Tensor;
  relu?: boolean;
  /** @internal Only x's first channels are read, and the result is made again for the backward pass, not kept. */
  leading?: boolean;
}

export const DEFAULT_EPSILON: number = 1e-5;
const MOMENTUM = 0.1;
const ROWS_PER_THREAD = 16;
const MOST_PARTS = 1024;

/** Normalises each channel, which is the last axis, over all the other axes. */
export function batchNorm(x: Tensor, layer: NormLayer, options: NormOptions = {}): Tensor {
  expectTensor("batchNorm", "its input", x);
  expectLayer("batchNorm", layer);
  const { residual, relu = false, leading = false } = options;
  const shape = leading ? x.shape.with(-1, layer.weight.columns) : x.shape;
  expectNormLayer(layer, shape.at(-1)!);
  expectShape("batchNorm", "the residual", residual, shape);
  if (options.training && x.rows < 2)
    throw new InputError("batchNorm: training needs two values or more a channel.");

  const norm = new Normalisation(x, layer, options);
  const y = norm.apply(x.like({ shape }));
  if (leading) recomputable(y, () => norm.apply(y.like()));

  return differentiate(y, [x, layer.weight, layer.bias, residual], (dy, gradients) => {
    // Without a residual, the kernels can tell from x where the ReLU was open.
    const passed = relu && residual ? throughRelu(dy, y) : dy;
    norm.backward(passed, relu && !residual, gradients);
    gradients.add(residual, passed);
  });
}

export function expectNormLayer(layer: NormLayer, channels: number): void {
  for (const role of ["weight", "bias", "runningMean", "runningVariance"] as const) {
    expectShape("batchNorm", `its ${role}`, layer[role], [channels]);
  }
}

/** One tensor's statistics, and the launches that use them. */
class Normalisation {
  private readonly statistics: Tensor;
  private readonly shared: Record<"weight" | "bias" | "statistics", Tensor>;
  private readonly training: boolean;
  /** How many parts each channel's sums are cut into. */
  private readonly parts: number;

  constructor(
    private readonly x: Tensor,
    private readonly layer: NormLayer,
    private readonly options: NormOptions,
  ) {
    const { weight, bias, runningMean, runningVariance } = layer;
    this.statistics = Tensor.empty(x.device, [2, weight.columns]);
    this.shared = { weight, bias, statistics: this.statistics };
    this.training = options.training ?? false;
    this.parts = Math.min(Math.ceil(x.rows / ROWS_PER_THREAD), MOST_PARTS);
    x.device.launch(statisticsKernel, {
      ...this.overChannels(),
      bind: {
        partials: this.training ? this.partialSums() : undefined,
        first: this.training ? x.view([x.columns]) : undefined,
        running_mean: runningMean,
        running_variance: runningVariance,
        statistics: this.statistics,
      },
      constants: { TRAINING: this.training },
    });
  }

  apply(y: Tensor): Tensor {
    const { residual, relu = false } = this.options;
    inParts({ x: this.x, residual, y }, (part) =>
      y.device.launch(forward, {
        ...this.overRows(part.x),
        bind: { ...this.shared, ...part },
        constants: { RESIDUAL: !!residual, RELU: relu },
      }),
    );
    return y;
  }

  backward(dy: Tensor, RELU: boolean, gradients: Gradients): void {
    const { x, layer, training } = this;
    const sums = this.statistics.like();
    const [weight, bias] = [layer.weight, layer.bias].map((parameter) =>
      gradients.wants(parameter) ? gradients.target(parameter) : undefined,
    );
    if (training || weight || bias) {
      x.device.launch(backwardAffine, {
        ...this.overChannels(),
        bind: {
          partials: this.partialSums(dy, RELU),
          sums,
          weight_gradient: weight?.into,
          bias_gradient: bias?.into,
        },
        constants: {
          WEIGHT: !!weight,
          BIAS: !!bias,
          ACCUMULATE_WEIGHT: !!weight?.accumulate,
          ACCUMULATE_BIAS: !!bias?.accumulate,
        },
      });
    }
    if (!gradients.wants(x)) return;

    const { into, accumulate } = gradients.target(x);
    if (!accumulate && dy.quads < x.quads) clear(into);
    inParts({ x, dy, x_gradient: into }, (part) =>
      x.device.launch(backward, {
        ...this.overRows(part.x),
        bind: { ...this.shared, ...part, sums: training ? sums : undefined },
        constants: { TRAINING: training, RELU, ACCUMULATE: accumulate },
      }),
    );
  }

  /** Of the forward pass or, given dy, of the backward one. */
  private partialSums(dy?: Tensor, RELU: boolean = false): Tensor {
    const { x, parts } = this;
    const partials = Tensor.empty(x.device, [parts, ...this.statistics.shape]);
    const bind = dy
      ? { ...this.shared, first: undefined }
      : { weight: undefined, bias: undefined, statistics: undefined, first: x.view([x.columns]) };
    inParts({ x, dy }, (part, index) =>
      x.device.launch(sumsKernel, {
        ...this.overRows(part.x, parts),
        bind: { ...bind, ...part, partials },
        constants: { BACKWARD: !!dy, RELU, ACCUMULATE: index > 0 },
      }),
    );
    return partials;
  }

  private overRows(
    { rows }: Tensor,
    parts: number = Math.ceil(rows / ROWS_PER_THREAD),
  ): Pick<Launch, "threads" | "params"> {
    const { x } = this;
    const { quads } = this.statistics;
    const { epsilon = DEFAULT_EPSILON } = this.options;
    const span = Math.ceil(rows / parts);
    return {
      threads: parts * quads,
      params: { rows, quads, x_quads: x.quads, parts, span, count: x.rows, epsilon, momentum: MOMENTUM },
    };
  }

  private overChannels(): Partial<Launch> {
    return {
      ...rowTeams(this.x.device, this.statistics.quads),
      params: this.overRows(this.x, this.parts).params,
    };
  }
}
