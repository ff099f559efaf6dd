// A convolution's tensors as matrices, in the terms of gemm_windows.wgsl.
import type { Matrix } from "./gemm.js";
import type { Geometry, Pair } from "./sliding.js";
import type { Tensor } from "../tensor.js";

/** For a product with no such operand. They are ones because a kernel may divide by them all the same. */
export const NO_WINDOWS: Record<string, number> = Object.fromEntries(
  `grid_height grid_width image_height image_width pixel_quads per_pixel_quads taps_across per_taps_across
  stride_y stride_x top left filter_count filter_taps first_tap tap_down tap_across c_first c_image c_down c_across`
    .split(/\s+/)
    .map((name) => [name, 1]),
);

/** A row for each window on a grid. A window of one pixel that moves by one is just the tensor's rows. */
export function windowsOf(tensor: Tensor, grid: Pair, { size, stride, padding }: Geometry): Matrix {
  const [images, height, width] = tensor.shape;
  const matrix = { tensor, rows: images * grid[0] * grid[1], quads: size[0] * size[1] * tensor.quads };
  const direct = [...size, ...stride].every((value) => value === 1) && padding.every((value) => value === 0);
  const params = {
    grid_height: grid[0],
    grid_width: grid[1],
    image_height: height,
    image_width: width,
    pixel_quads: tensor.quads,
    per_pixel_quads: 1 / tensor.quads,
    taps_across: size[1],
    per_taps_across: 1 / size[1],
    stride_y: stride[0],
    stride_x: stride[1],
    top: -padding[0],
    left: -padding[1],
  };
  return {
    ...matrix,
    params,
    padded: [height, width].some(
      (side, axis) =>
        padding[axis] > 0 || (grid[axis] - 1) * stride[axis] + size[axis] - padding[axis] > side,
    ),
    layout: direct && grid[0] === height && grid[1] === width ? undefined : "windows",
  };
}

/** Along one axis, the pixels of dx that are `offset` past a multiple of the stride. */
interface Phase {
  offset: number;
  pixels: number;
  /** How many of the filter's taps ever lie over those pixels, and the last of them. */
  taps: number;
  lastTap: number;
  /** Of the windows on dy. */
  padding: number;
}

function phasesOf(length: number, { size, stride, padding }: Geometry, axis: number): Phase[] {
  const step = stride[axis];
  return Array.from({ length: Math.min(step, length) }, (_, offset) => {
    const firstTap = (offset + padding[axis]) % step;
    const taps = Math.ceil((size[axis] - firstTap) / step);
    return {
      offset,
      pixels: Math.ceil((length - offset) / step),
      taps,
      lastTap: firstTap + (taps - 1) * step,
      padding: taps - 1 - (offset + padding[axis] - firstTap) / step,
    };
  }).filter(({ taps }) => taps > 0);
}

/**
 * The products that make dx from dy. Each phase of the stride meets its own few taps of the filters, in
 * reverse, so it is a small convolution of dy, and nothing multiplies the zeros between strides.
 */
export function inputGradientProducts(
  { dx, dy, weight }: Record<"dx" | "dy" | "weight", Tensor>,
  geometry: Geometry,
): Record<"a" | "b" | "c", Matrix>[] {
  const [, height, width] = dx.shape;
  const { size, stride } = geometry;
  return phasesOf(height, geometry, 0).flatMap((down) =>
    phasesOf(width, geometry, 1).map((across) => {
      const a = windowsOf(dy, [down.pixels, across.pixels], {
        size: [down.taps, across.taps],
        stride: [1, 1],
        padding: [down.padding, across.padding],
      });
      const filters = {
        filter_count: dy.columns,
        filter_taps: size[0] * size[1],
        first_tap: down.lastTap * size[1] + across.lastTap,
        tap_down: stride[0] * size[1],
        tap_across: stride[1],
      };
      const pixels = {
        c_first: down.offset * width + across.offset,
        c_image: height * width,
        c_down: stride[0] * width,
        c_across: stride[1],
      };
      const b: Matrix =
        filters.filter_taps === 1
          ? { tensor: weight, rows: dy.columns, quads: dx.quads }
          : { tensor: weight, rows: 4 * a.quads, quads: dx.quads, layout: "filters", params: filters };
      const layout = a.rows === dx.rows ? undefined : "scattered";
      return { a, b, c: { tensor: dx, rows: a.rows, quads: dx.quads, layout, params: pixels } };
    }),
  );
}
