import kernel from "#kernels/tensor/copy_channels.wgsl";
import { InputError } from "../../errors.js";
import { inParts } from "../parts.js";
import { expectShape, expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Target } from "../partial-sums.js";
import type { Tensor } from "../tensor.js";

/** Joins tensors along the last axis. All but the last must have a multiple of 4 channels. */
export function concatenate(parts: Tensor[]): Tensor {
  expectTensor("concatenate", "each of a list of parts", parts?.[0]);
  const channels = parts.reduce((sum, { columns }) => sum + columns, 0);
  const whole = parts[0].like({ shape: parts[0].shape.with(-1, channels) });
  let start = 0;
  for (const part of parts) {
    placeChannels(whole, part, start);
    start += part.columns;
  }
  return whole;
}

/**
 * Writes x into the channels of `whole` from `start`. Batch norm can read those filled so far, so a dense
 * block copies each layer's output once, and gathers all its gradients in one tensor.
 */
export function placeChannels(whole: Tensor, x: Tensor, start: number): void {
  expectShape("concatenate", "each part", x, whole.shape.with(-1, x.columns));
  if (start % 4 !== 0)
    throw new InputError("concatenate: all parts but the last must have a multiple of 4 channels.");
  copyChannels({ into: whole, accumulate: false }, x, { quads: x.quads, x_start: 0, y_start: start / 4 });
  differentiate(whole, [x], (dy, gradients) =>
    copyChannels(gradients.target(x), dy, { quads: x.quads, x_start: start / 4, y_start: 0 }),
  );
}

function copyChannels(
  { into, accumulate }: Target,
  x: Tensor,
  run: Record<"quads" | "x_start" | "y_start", number>,
): void {
  inParts({ x, y: into }, (bind) => {
    const count = bind.x.rows * run.quads;
    const params = { ...run, count, x_quads: x.quads, y_quads: into.quads };
    x.device.launch(kernel, { bind, params, constants: { ACCUMULATE: accumulate }, threads: count });
  });
}
