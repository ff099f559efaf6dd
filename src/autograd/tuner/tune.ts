import { gemm, matrixOf, transposed, type Matrix } from "../launchers/gemm.js";
import { AGREEMENT, randomTensor, relativeError, withTuning } from "../self-test.js";
import { Tensor } from "../tensor.js";
import type { Device } from "../../gpu/device.js";
import type { Program } from "../../gpu/program.js";
import type { Core, Tiles, Tuning } from "../../gpu/tuning.js";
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
    const weight = (): Matrix => matrixOf(randomTensor(device, [outputs, inputs], random));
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
      gemm({ label: direction, a, b, c: matrixOf(result), split: direction === "backward weight" });
    }
    return result.keep();
  });
}

type Pair = [number, number];
const pairs = (...sides: Pair[]): Pair[] => sides;

const CANDIDATES: { [Name in Core]: Tiles[Name][] } = {
  portable: pairs([8, 8], [16, 8], [16, 16]).flatMap((threads) =>
    pairs([1, 1], [1, 2], [2, 2]).flatMap((blocks) => [8, 16].map((depth) => ({ threads, blocks, depth }))),
  ),
  matrix: pairs([2, 2], [2, 4], [4, 2]).flatMap((subgroups) =>
    pairs([2, 2], [4, 2], [4, 4]).flatMap((fragments) =>
      [16, 32].map((depth) => ({ subgroups, fragments, depth })),
    ),
  ),
  wide: [256, 1024].flatMap((rows) =>
    [2, 3, 4].flatMap((quads) => [64, 96, 128].map((depth) => ({ rows, quads, depth }))),
  ),
};

export interface Trial {
  tuning: Tuning;
  /** For all the workloads. Absent when the device refused the candidate, or its results were wrong. */
  ms?: number;
  verdict: "right" | "wrong results" | "does not fit";
}

const TIMED_RUNS = 5;

/** The device's own tuning, then its core's other tiles. */
export function candidatesFor({ tuning }: Device): Tuning[] {
  const { core, tiles } = tuning;
  const others = CANDIDATES[core].filter((tile) => JSON.stringify(tile) !== JSON.stringify(tiles[core]));
  return [tuning, ...others.map((tile) => ({ ...tuning, tiles: { ...tiles, [core]: tile } }))];
}

/** Times each candidate whose results agree with those of the portable core in f32. */
export async function* tryCandidates(
  device: Device,
  candidates: Tuning[],
  workloads: Workload[],
): AsyncGenerator<Trial> {
  const yardstick: Tuning = { ...device.tuning, core: "portable", precision: "f32" };
  const { results: expected } = await withTuning(device, yardstick, () => measure(device, workloads, 0));
  for (const tuning of candidates) {
    const measured = await device.attempt(() =>
      withTuning(device, tuning, () => measure(device, workloads, TIMED_RUNS)),
    );
    const right = measured?.results.every(
      (values, index) => relativeError(values, expected[index]) < AGREEMENT[tuning.precision],
    );
    if (!measured) yield { tuning, verdict: "does not fit" };
    else yield right ? { tuning, ms: measured.ms, verdict: "right" } : { tuning, verdict: "wrong results" };
  }
}

async function measure(
  device: Device,
  workloads: Workload[],
  runs: number,
): Promise<{ results: Float32Array[]; ms: number }> {
  // On a GPU, one product takes less time than the wait for it.
  const repeats = device.adapter.software ? 1 : 20;
  const programs = workloads.map((workload) => compileWorkload(device, workload, repeats));
  try {
    let ms = Infinity;
    for (let run = 0; run <= runs; run++) {
      const started = performance.now();
      for (const program of programs) program.run();
      await device.finish();
      ms = Math.min(ms, (performance.now() - started) / repeats);
    }
    return { results: await Tensor.readAll(programs.map(({ outputs }) => outputs)), ms };
  } finally {
    for (const program of programs) program.dispose();
  }
}
