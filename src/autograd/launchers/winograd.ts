// 3 × 3 convolutions in a quarter of the multiplies. kernels/include/winograd.wgsl explains the algorithm and its letters.
import filtersKernel from "#kernels/winograd/winograd_filters.wgsl";
import filtersBackward from "#kernels/winograd/winograd_filters_backward.wgsl";
import inputKernel from "#kernels/winograd/winograd_input.wgsl";
import inputBackward from "#kernels/winograd/winograd_input_backward.wgsl";
import outputKernel from "#kernels/winograd/winograd_output.wgsl";
import outputBackward from "#kernels/winograd/winograd_output_backward.wgsl";
import type { Launch } from "../../gpu/dispatch.js";
import type { Kernel } from "../../gpu/kernel.js";
import { roundUp } from "../../gpu/memory.js";
import { PartialSums, type Target } from "../partial-sums.js";
import { inParts } from "../parts.js";
import { bytesOf, Tensor, type Shape } from "../tensor.js";
import { gemm, transposed, type Gemm, type Matrix } from "./gemm.js";
import type { Geometry } from "./sliding.js";

export type Epilogue = Pick<Gemm, "bias" | "scaled" | "residual" | "relu">;

const POINTS = 36;
const CHANNELS_AT_ONCE = 32;

/** What a pass costs, in the time of one multiply-add of a plain product. These were fitted on lavapipe. */
const COST = {
  /** Loading one value of the filters for a direct product. */
  filterValue: 24,
  /** Making one value of U and loading it again. */
  transformedFilterValue: 65,
  /** Writing one value of V or M and reading it again. */
  transformedImageValue: 32,
};
/** An image's prediction must not depend on its batch, so a forward pass alone is always judged at this size. */
const PREDICTION_BATCH = 32;

/** Whether this convolution can take Winograd's way, and is faster so. */
export function suitsWinograd(x: Tensor, weight: Tensor, geometry: Geometry, training: boolean): boolean {
  const { device, rowStride: channels } = x;
  const { size, stride, padding } = geometry;
  const keepsSize = size.every((side, axis) => side === 3 && stride[axis] === 1 && padding[axis] === 1);
  // In f16, the transforms would round the values far more than a direct sum does.
  if (!device.tuning.winograd || !keepsSize || x.dtype !== "f32") return false;
  const [images, outputs] = [training ? x.shape[0] : PREDICTION_BATCH, roundUp(weight.shape[0], 4)];
  const largest = Math.max(bytesOf(planesShape(channels, outputs), "f32"), bytesOfOneImage(x, outputs));
  if (largest > device.bindingLimit) return false;

  const [pixels, tiles] = [x.rows, tilesIn(x)].map((count) => (count / x.shape[0]) * images);
  const direct = 9 * channels * outputs * (pixels + COST.filterValue);
  const products = POINTS * channels * outputs * (tiles + COST.transformedFilterValue);
  return products + POINTS * tiles * (channels + outputs) * COST.transformedImageValue < direct;
}

/** One convolution's three passes, which share the transformed filters. */
export class Winograd {
  /** U */
  private readonly filters: Matrix;

  constructor(private readonly weight: Tensor) {
    this.filters = planesOf(weight, weight.rowStride, roundUp(weight.shape[0], 4));
    this.overFilters(filtersKernel, weight, this.filters);
  }

  forward(x: Tensor, y: Tensor, { bias, scaled = false, residual, relu = false }: Epilogue): void {
    this.inParts({ x, y, residual }, ({ x, y, residual }) => {
      const [input, sums] = [tilePlanes(x), tilePlanes(y)];
      overTiles(inputKernel, x, input);
      gemm({ label: "Winograd", a: input, b: this.filters, c: sums, batched: true });
      overTiles(outputKernel, y, sums, {
        bind: { bias, residual },
        constants: { SCALED: scaled, BIAS: !!bias, RESIDUAL: !!residual, RELU: relu },
      });
    });
  }

  /** Writes the gradients that have a target. V is made again, since it is over twice the size of x. */
  backward(x: Tensor, dy: Tensor, targets: { input?: Target; weight?: Target }): void {
    const { filters } = this;
    const dFilters = targets.weight && { ...filters, tensor: filters.tensor.like() };
    this.inParts({ x, y: dy, dx: targets.input?.into }, ({ x, y: dy, dx }, part) => {
      const dSums = tilePlanes(dy);
      overTiles(outputBackward, dy, dSums);
      if (dFilters) {
        const input = planesOf(x, x.rowStride, roundUp(tilesIn(x), 4));
        overTiles(inputKernel, x, transposed(input));
        const sums = new PartialSums(x.device);
        const target = { into: dFilters.tensor, accumulate: part > 0 };
        const label = "Winograd, weight gradient";
        gemm({
          label,
          a: input,
          b: dSums,
          c: dFilters,
          batched: true,
          partials: (splits) => sums.reserve([target], splits),
        });
        sums.gather();
      }
      if (dx) {
        const dInput = tilePlanes(dx);
        gemm({
          label: "Winograd, input gradient",
          a: dSums,
          b: transposed(filters),
          c: dInput,
          batched: true,
        });
        overTiles(inputBackward, dx, dInput, {
          constants: { SIDE: 8, ACCUMULATE: targets.input!.accumulate },
        });
      }
    });
    if (!dFilters) return;
    const { into, accumulate } = targets.weight!;
    this.overFilters(filtersBackward, into, dFilters, { ACCUMULATE: accumulate });
  }

  /** The planes are larger than the images that they come from, so they set how many images fit a binding. */
  private inParts<Named extends Record<string, Tensor | undefined> & { x: Tensor }>(
    tensors: Named,
    launch: (part: Named, index: number) => void,
  ): void {
    const { x } = tensors;
    inParts(tensors, launch, Math.floor(x.device.bindingLimit / bytesOfOneImage(x, 4 * this.filters.quads)));
  }

  private overFilters(
    kernel: Kernel,
    weight: Tensor,
    planes: Matrix,
    constants: Launch["constants"] = {},
  ): void {
    const [outputs, channels] = [4 * planes.quads, planes.rows];
    weight.device.launch(kernel, {
      bind: { weight, planes: planes.tensor },
      params: {
        ...stepsOf(transposed(planes)),
        ...{ rows: outputs, channels, count: this.weight.shape[0], height: 3, width: 3 },
      },
      constants: { SIDE: 6, ...constants },
      // As winograd_filters.wgsl shares them out.
      workgroup: 128,
      groups: Math.ceil(outputs / 8) * Math.ceil(channels / 16),
    });
  }
}

function tilesIn({ shape: [images, height, width] }: Tensor): number {
  return images * Math.ceil(height / 4) * Math.ceil(width / 4);
}

/** At least what one image adds to any planes, with room for a spare row whichever way they lie. */
function bytesOfOneImage(x: Tensor, outputs: number): number {
  return bytesOf([POINTS, Math.max(x.rowStride, outputs) + 1, tilesIn(x) / x.shape[0] + 1], "f32");
}

/** An odd number of rows keeps the planes from lying a power of two apart, where they would share cache sets. */
function planesShape(rows: number, columns: number): Shape {
  return [POINTS, rows | 1, columns];
}

function planesOf({ device }: Tensor, rows: number, columns: number): Matrix {
  const tensor = Tensor.empty(device, planesShape(rows, columns));
  return { tensor, rows, quads: tensor.quads };
}

/** Planes with a row for each tile of these images. */
function tilePlanes(images: Tensor): Matrix {
  return planesOf(images, tilesIn(images), images.rowStride);
}

function stepsOf({ tensor: { shape, rowStride }, transposed }: Matrix): Record<string, number> {
  return {
    plane_step: shape[1] * rowStride,
    row_step: transposed ? 1 : rowStride,
    channel_step: transposed ? rowStride : 1,
  };
}

/** Launches a transform between images and planes, with a thread for each channel of each tile. */
function overTiles(kernel: Kernel, images: Tensor, planes: Matrix, more: Partial<Launch> = {}): void {
  const [count, height, width] = images.shape;
  const [rows, channels] = [planes.transposed ? 4 * planes.quads : planes.rows, images.rowStride];
  images.device.launch(kernel, {
    bind: { images, planes: planes.tensor, ...more.bind },
    params: { ...stepsOf(planes), rows, channels, count, height, width },
    constants: { SIDE: 6, ...more.constants },
    workgroup: CHANNELS_AT_ONCE,
    groups: rows * Math.ceil(channels / CHANNELS_AT_ONCE),
  });
}
