// The self-test's cases. They are few, since every job first waits for their kernels to compile.
import { Random } from "../random.js";
import type * as ops from "./ops/index.js";
import { product, type Shape, type Tensor } from "./tensor.js";

export interface Case {
  name: string;
  /** The inputs' shapes, ragged so that tiles end part full. The first is an activation. */
  shapes: Shape[];
  /** How many of the first inputs have a gradient. */
  differentiated: number;
  trainingOnly?: boolean;
  run(library: typeof ops, ...inputs: Tensor[]): Tensor;
  /**
   * The projections of the output, and then of each gradient, in float64.
   * test/autograd/self-test.test.js computes them again, and prints any that differ.
   */
  answers: number[][];
}

const PROJECTIONS = 4;

/** The large epsilon keeps a running variance positive though it is drawn like any other input. */
const batchNorm =
  (training: boolean): Case["run"] =>
  (ops, x, weight, bias, runningMean, runningVariance) =>
    ops.batchNorm(x, { weight, bias, runningMean, runningVariance }, { training, epsilon: 1.5 });

export const CASES: Case[] = [
  {
    name: "matrix products",
    shapes: [
      [133, 37],
      [131, 37],
    ],
    differentiated: 2,
    run: (ops, x, weight) => ops.linear(x, { weight }),
    answers: [
      [-149.3586, -236.1887, 178.5335, -43.33916],
      [-359.1133, -182.4839, -38.65836, -93.62231],
      [-41.82033, 46.22809, -86.09506, 127.6009],
    ],
  },
  {
    name: "attention",
    shapes: [[1, 71, 3 * 2 * 8]],
    differentiated: 1,
    run: (ops, qkv) => ops.attention(qkv, 2),
    answers: [
      [0.7537586, -0.53453, -2.521847, -0.02227755],
      [1.264194, -1.283778, 1.383084, 2.010187],
    ],
  },
  {
    name: "convolution",
    shapes: [
      [2, 7, 6, 5],
      [9, 3, 3, 5],
    ],
    differentiated: 2,
    run: (ops, x, weight) => ops.convolution(x, { weight }, { padding: 1 }),
    answers: [
      [24.80003, -44.2199, 43.81568, -3.423387],
      [0.6477637, 20.07407, 26.72314, -31.42241],
      [-4.157336, 14.0812, -28.97595, -18.07846],
    ],
  },
  {
    name: "batch norm",
    shapes: [[37, 7], [7], [7], [7], [7]],
    differentiated: 0,
    run: batchNorm(false),
    answers: [[5.3662, -3.917853, -0.1763465, -6.555366]],
  },
  {
    name: "batch statistics",
    shapes: [[37, 7], [7], [7], [7], [7]],
    differentiated: 3,
    trainingOnly: true,
    run: batchNorm(true),
    answers: [
      [-4.725526, 4.611843, -0.3115142, 3.347666],
      [-4.10015, -2.905905, 2.922145, -3.047744],
      [-5.096429, -5.531745, -0.396368, -2.781862],
      [1.958446, 2.937038, 12.02336, -1.149806],
    ],
  },
];

/** Seeded values between −1 and 1. */
function draw(count: number, random: Random): Float32Array {
  const values = new Float32Array(count);
  for (let at = 0; at < count; at++) values[at] = random.uniform(-1, 1);
  return values;
}

export function inputsOf({ name, shapes }: Case): { shape: Shape; values: Float32Array }[] {
  return shapes.map((shape, index) => ({ shape, values: draw(product(shape), new Random(name, index)) }));
}

/** The gradient that a backward pass starts from. */
export function seedOf(shape: Shape): Float32Array {
  return draw(product(shape), new Random("seed"));
}

export function directionsOf(count: number): Float32Array[] {
  return Array.from({ length: PROJECTIONS }, (_, index) => draw(count, new Random("direction", index)));
}

/** A tensor's dot products with a few random directions. An error in any of its values shows in them. */
export function project(values: ArrayLike<number>): number[] {
  return directionsOf(values.length).map((direction) =>
    direction.reduce((sum, weight, at) => sum + weight * values[at], 0),
  );
}
