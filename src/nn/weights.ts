import { formatShape, product, type Shape } from "../autograd/tensor.js";
import { InputError } from "../errors.js";

export interface HostTensor {
  shape: number[];
  values: Float32Array;
}

/** Named tensors on the host, in PyTorch's layouts. */
export type Weights = Map<string, HostTensor>;

/** The parts' values, end to end. */
export function joinValues(parts: Float32Array[]): Float32Array {
  if (parts.length === 1) return parts[0];
  const values = new Float32Array(parts.reduce((sum, { length }) => sum + length, 0));
  let end = 0;
  for (const part of parts) values.set(part, (end += part.length) - part.length);
  return values;
}

export function checkShape(what: string, shape: Shape): void {
  if (!Array.isArray(shape) || !shape.length || !shape.every((size) => Number.isInteger(size) && size > 0))
    throw new InputError(`${what} needs a shape of one or more positive whole numbers.`);
}

/** Refuses what a program passed for weights, unless each entry's values fill its shape. */
export function checkWeights(weights: Weights): void {
  if (!(weights instanceof Map))
    throw new InputError("Weights must be a Map from each name to { shape, values }.");
  for (const [name, tensor] of weights) {
    const { shape, values } = tensor ?? {};
    checkShape(name, shape);
    if (values?.length !== product(shape))
      throw new InputError(
        `${name} has ${values?.length ?? "no"} values, but its shape is ${formatShape(shape)}.`,
      );
  }
}

/** A plain loop, since `every` takes several times as long over millions of values. */
export function allFinite(values: Float32Array): boolean {
  for (let at = 0; at < values.length; at++) if (!Number.isFinite(values[at])) return false;
  return true;
}
