import { slidShape, type Geometry, type Pair } from "../launchers/sliding.js";
import type { Tensor } from "../tensor.js";
import { slice } from "./slice.js";

/**
 * On a map that is smaller than a filter, the filter's outer taps only ever lie over padding. This cuts them from
 * a weight [outputs, height, width, channels], and cuts the padding to match, which gives the same output.
 */
export function withoutIdleTaps(
  x: Tensor,
  weight: Tensor,
  geometry: Geometry,
): { weight: Tensor; geometry: Geometry } {
  const { size, stride, padding } = geometry;
  const [, ...places] = slidShape(x.shape, geometry, x.columns);
  const idle = [0, 1].map((axis) => {
    const beforeLastWindow = padding[axis] - (places[axis] - 1) * stride[axis];
    const afterFirstWindow = size[axis] - padding[axis] - x.shape[axis + 1];
    // The same number goes from both ends, and a tap remains.
    return Math.max(0, Math.min(beforeLastWindow, afterFirstWindow, (size[axis] - 1) >> 1));
  });
  const less = ([down, across]: Pair, ends: number): Pair => [down - ends * idle[0], across - ends * idle[1]];
  return {
    weight: idle.reduce(
      (rest, taps, axis) => (taps > 0 ? slice(rest, axis + 1, taps, size[axis] - taps) : rest),
      weight,
    ),
    geometry: { size: less(size, 2), stride, padding: less(padding, 1) },
  };
}
