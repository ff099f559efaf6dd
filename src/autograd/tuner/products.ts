// A linear layer's three products, each alone, for the benchmarks.
import { gemm, matrixOf, transposed, type Matrix } from "../launchers/gemm.js";
import { randomTensor } from "../self-test.js";
import { PartialSums, type Target } from "../partial-sums.js";
import { Tensor } from "../tensor.js";
import type { Device } from "../../gpu/device.js";
import type { Program } from "../../gpu/program.js";
import { Random } from "../../random.js";

export const DIRECTIONS = ["forward", "backward input", "backward weight"] as const;

/** One of a linear layer's three products. */
export interface Workload {
  direction: (typeof DIRECTIONS)[number];
  rows: number;
  inputs: number;
  outputs: number;
}

/** A program that runs the product `repeats` times on seeded random operands. Its output is the result. */
export function compileWorkload(device: Device, workload: Workload, repeats: number = 1): Program<Tensor> {
  const { direction, rows, inputs, outputs } = workload;
  const random = new Random("workload");
  const type = device.activationType;
  return device.compile(() => {
    const activation = (columns: number): Matrix => {
      const values = randomTensor(device, [rows, columns], random);
      return matrixOf(type === "f32" ? values : values.copy(type));
    };
    const weight = (): Matrix => {
      const values = randomTensor(device, [outputs, inputs], random);
      return matrixOf(type === "f32" ? values : values.copy(type));
    };
    const [a, b, result] = {
      forward: () =>
        [activation(inputs), transposed(weight()), Tensor.empty(device, [rows, outputs], type)] as const,
      "backward input": () =>
        [activation(outputs), weight(), Tensor.empty(device, [rows, inputs], type)] as const,
      "backward weight": () =>
        [
          transposed(activation(outputs)),
          activation(inputs),
          Tensor.empty(device, [outputs, inputs]),
        ] as const,
    }[direction]();
    for (let repeat = 0; repeat < repeats; repeat++) {
      const sums = new PartialSums(device);
      const partials = (splits: number): (Target | undefined)[] =>
        sums.reserve([{ into: result, accumulate: false }], splits);
      gemm({
        label: direction,
        a,
        b,
        c: matrixOf(result),
        partials: direction === "backward weight" ? partials : undefined,
      });
      sums.gather();
    }
    return result.keep();
  });
}
