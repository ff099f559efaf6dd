import { product } from "../autograd/tensor.js";
import { Random } from "../random.js";
import type { Parameter } from "./ops.js";
import type { HostTensor } from "./weights.js";

/** Draws one value of a new tensor. */
export type Initialiser = (random: Random, shape: number[]) => number;

export function constant(value: number): Initialiser {
  return () => value;
}

export function normal(deviation: number): Initialiser {
  return (random) => deviation * random.normal();
}

/** Within ±√(gain / inputs). A gain of 6 gives He's variance, and 1 is PyTorch's default. */
export function uniform(gain: number): Initialiser {
  return (random, shape) => {
    const bound = Math.sqrt(gain / product(shape.slice(1)));
    return random.uniform(-bound, bound);
  };
}

/** Each name has draws of its own, so neither the order of the layers nor what else is new changes them. */
export function initialTensor(name: string, { shape, initialiser }: Parameter, seed: number): HostTensor {
  const random = new Random(name, seed);
  return { shape, values: new Float32Array(product(shape)).map(() => initialiser(random, shape)) };
}
