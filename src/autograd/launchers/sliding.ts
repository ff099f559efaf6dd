// The geometry that convolutions and pooling share. Images are [images, height, width, channels].
import { InputError } from "../../errors.js";
import type { Launch } from "../../gpu/dispatch.js";
import { expectAxes } from "../shapes.js";
import { formatShape, type Shape, type Tensor } from "../tensor.js";

/** [down, across] */
export type Pair = readonly [number, number];

/** A number stands for both directions. The defaults are a stride of 1 and no padding. */
export interface Sliding {
  stride?: number | Pair;
  padding?: number | Pair;
}

export interface Geometry {
  size: Pair;
  stride: Pair;
  padding: Pair;
}

export function geometryOf(size: number | Pair, { stride = 1, padding = 0 }: Sliding): Geometry {
  const both = (value: number | Pair): Pair => (typeof value === "number" ? [value, value] : value);
  return { size: both(size), stride: both(stride), padding: both(padding) };
}

/** The output's shape. It has a side of 0 or less if the window does not fit. */
export function slidShape(
  [images, ...sides]: Shape,
  { size, stride, padding }: Geometry,
  channels: number,
): Shape {
  const places = (axis: number): number =>
    Math.floor((sides[axis] + 2 * padding[axis] - size[axis]) / stride[axis]) + 1;
  return [images, places(0), places(1), channels];
}

/** The output, for a kernel to fill, once the input and the geometry are checked. */
export function slidOutput(op: string, x: Tensor, geometry: Geometry, channels: number = x.columns): Tensor {
  expectAxes(op, "the input", x, ["images", "height", "width", "channels"]);
  const { size, stride, padding } = geometry;
  if (
    ![...size, ...stride, padding[0] + 1, padding[1] + 1].every(
      (value) => Number.isInteger(value) && value > 0,
    )
  ) {
    throw new InputError(`${op}: sizes and strides must be whole numbers from 1, and padding from 0.`);
  }
  const shape = slidShape(x.shape, geometry, channels);
  if (shape.some((side) => side < 1)) {
    throw new InputError(`${op}: a window of ${formatShape(size)} does not fit ${formatShape(x.shape)}.`);
  }
  return x.like({ shape });
}

/** Enough pixels to repay a thread for finding its place and loading its filters. */
const LONGEST_RUN = 16;

/** The launch of a kernel that includes sliding.wgsl, whose threads each own a run of pixels in `owned`. */
export function slidingLaunch(
  { size, stride, padding }: Geometry,
  { x, y, owned }: Record<"x" | "y" | "owned", Tensor>,
): Required<Pick<Launch, "threads" | "params" | "constants">> {
  const [images, height, width] = owned.shape;
  const runs = Math.ceil(width / LONGEST_RUN);
  const count = images * height * runs * x.quads;
  return {
    threads: count,
    params: {
      count,
      span: Math.ceil(width / runs),
      lines: images * height,
      channels: x.columns,
      quads: x.quads,
      x_height: x.shape[1],
      x_width: x.shape[2],
      y_height: y.shape[1],
      y_width: y.shape[2],
      padding_y: padding[0],
      padding_x: padding[1],
    },
    constants: {
      TAPS: size[0] * size[1],
      TAPS_DOWN: size[0],
      TAPS_ACROSS: size[1],
      STRIDE_Y: stride[0],
      STRIDE_X: stride[1],
    },
  };
}
