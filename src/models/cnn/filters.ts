// Short names for the convolutions that networks are tabulated in.
import type { Filters } from "../../nn/layers.js";

export function point(outputs: number): Filters {
  return { outputs, size: 1 };
}

export function halving(outputs: number): Filters {
  return { outputs, size: 3, stride: 2 };
}

/** Keeps the map's size. */
export function padded(outputs: number, height: number, width: number = height): Filters {
  return { outputs, size: [height, width], padding: [height >> 1, width >> 1] };
}
