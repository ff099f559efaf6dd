import type { Device } from "../gpu/device.js";
import type { Tuning } from "../gpu/tuning.js";
import { Random } from "../random.js";
import { attention, cast, layerNorm, linear, mlp } from "./ops/index.js";
import { Tape } from "./tape.js";
import { product, Tensor, type Shape } from "./tensor.js";

/** How far two correct kernels can differ, in relative norm, by rounding alone. */
export const AGREEMENT: Record<Tuning["precision"], number> = { f32: 1e-4, mixed: 1e-2 };

/** ‖actual − expected‖ / ‖expected‖, and infinite if either holds a NaN. */
export function relativeError(actual: ArrayLike<number>, expected: ArrayLike<number>): number {
  let [difference, size] = [0, 0];
  for (let at = 0; at < expected.length; at++) {
    difference += (actual[at] - expected[at]) ** 2;
    size += expected[at] ** 2;
  }
  const error = difference === 0 ? 0 : Math.sqrt(difference / size);
  return Number.isNaN(error) ? Infinity : error;
}

export function randomTensor(device: Device, shape: Shape, random: Random, spread: number = 1): Tensor {
  const values = Float32Array.from({ length: product(shape) }, () => random.uniform(-spread, spread));
  return Tensor.from(device, shape, values);
}

/** Runs `work` with other kernels chosen, and frees its tensors. */
export async function withTuning<T>(device: Device, tuning: Tuning, work: () => Promise<T>): Promise<T> {
  const usual = device.tuning;
  device.tuning = tuning;
  try {
    return await device.scope(work);
  } finally {
    device.tuning = usual;
  }
}

/**
 * The largest relative error of a tuning's kernels, over the output and every gradient of a Transformer
 * block with ragged sizes. The yardstick is the portable core in f32, or the wide one for that core itself.
 */
export async function disagreement(device: Device, tuning: Tuning): Promise<number> {
  const core = tuning.core === "portable" ? "wide" : "portable";
  const expected = await withTuning(device, { ...device.tuning, core, precision: "f32" }, () =>
    runBlock(device),
  );
  const actual = await withTuning(device, tuning, () => runBlock(device));
  return Math.max(...actual.map((values, index) => relativeError(values, expected[index])));
}

function runBlock(device: Device): Promise<Float32Array[]> {
  const [images, tokens, width, heads] = [2, 71, 24, 2];
  const random = new Random("self-test");
  const tape = new Tape(device);
  const input = (...shape: number[]): Tensor => tape.watch(randomTensor(device, shape, random, 0.5));
  const layer = (...shape: number[]): { weight: Tensor; bias: Tensor } => ({
    weight: input(...shape),
    bias: input(shape[0]),
  });

  const x = input(images, tokens, width);
  const y = tape.record(() => {
    const normed = layerNorm(x, layer(width), { dtype: device.activationType });
    const attended = attention(linear(normed, layer(3 * width, width)), heads);
    return cast(mlp(attended, layer(37, width), layer(width, 37)), "f32");
  });
  const gradients = tape.backward(y, randomTensor(device, y.shape, random));
  return Tensor.readAll([y, ...gradients.values()]);
}
