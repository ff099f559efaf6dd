// Finds a driver that computes wrong results, by comparing its kernels with answers from outside the GPU.
import { option } from "../errors.js";
import type { Device } from "../gpu/device.js";
import type { Tuning } from "../gpu/tuning.js";
import { Random } from "../random.js";
import * as ops from "./ops/index.js";
import { CASES, inputsOf, project, seedOf, type Case } from "./self-test-cases.js";
import { Tape } from "./tape.js";
import { product, Tensor, type Shape } from "./tensor.js";

/** How far two correct kernels can differ, in relative norm, by rounding alone. */
export const AGREEMENT: Record<Tuning["precision"], number> = { f32: 1e-4, mixed: 1e-2 };

export interface SelfTest {
  passed: boolean;
  /** The largest of the checks' errors. */
  error: number;
  limit: number;
  /** Each check's relative error, by its name. */
  checks: Record<string, number>;
}

/** Checks the device's present tuning. Without `training`, it runs only the forward passes of a prediction. */
export async function selfTest(device: Device, { training = true } = {}): Promise<SelfTest> {
  const cases = CASES.filter(({ trainingOnly }) => training || !trainingOnly);
  const program = device.compile(() => cases.map((each) => record(device, each, training)));
  try {
    await device.prepare(program.dispatches);
    program.run();
    const results = await Promise.all(program.outputs.map((tensors) => Tensor.readAll(tensors)));
    const errors = cases.map(({ name, answers }, index): [string, number] => [
      name,
      Math.max(...results[index].map((values, at) => relativeError(project(values), answers[at]))),
    ]);
    return verdictOn(device, Object.fromEntries(errors));
  } finally {
    program.dispose();
  }
}

/** A case's output and, for training, the gradient of each input. */
function record(device: Device, testCase: Case, training: boolean): Tensor[] {
  const tape = new Tape(device);
  const tensors = inputsOf(testCase).map(({ shape, values }) => Tensor.from(device, shape, values));
  const watched = training ? tensors.slice(0, testCase.differentiated).map((each) => tape.watch(each)) : [];
  const [x, ...parameters] = tensors;
  const dtype = device.activationType === "f16" ? "f16" : "f32";
  const y = tape.record(() => ops.cast(testCase.run(ops, ops.cast(x, dtype), ...parameters), "f32"));
  if (watched.length === 0) return [y.keep()];
  const gradients = tape.backward(y, Tensor.from(device, y.shape, seedOf(y.shape)));
  return [y, ...gradients.values()].map((tensor) => tensor.keep());
}

export function verdictOn({ tuning }: Device, checks: SelfTest["checks"]): SelfTest {
  const [error, limit] = [Math.max(...Object.values(checks)), AGREEMENT[tuning.precision]];
  return { passed: error < limit, error, limit, checks };
}

export function selfTestFailure({ adapter, tuning }: Device, { checks, limit }: SelfTest): Error {
  const wrong = Object.keys(checks).filter((name) => checks[name] >= limit);
  const others = [
    ...(tuning.core === "portable" ? [] : [option("core", "portable")]),
    ...(tuning.precision === "f32" ? [] : [option("precision", "f32")]),
    "another adapter",
  ];
  return new Error(
    `${adapter.name} computes wrong results (${wrong.join(", ")}) on the ${tuning.core} core in ${tuning.precision} precision, so it failed the self-test. Update its driver, or try ${others.join(" or ")}.`,
  );
}

/** Makes a guard that throws unless `test` passes, and runs it once for each device and tuning. */
export function guardWith(test: (device: Device) => Promise<SelfTest>): (device: Device) => Promise<void> {
  const passed = new WeakMap<Device, string>();
  return async (device) => {
    const tuning = JSON.stringify(device.tuning);
    if (passed.get(device) === tuning) return;
    const result = await test(device);
    if (!result.passed) throw selfTestFailure(device, result);
    passed.set(device, tuning);
  };
}

/** Call it before predicting. */
export const verifyKernels: (device: Device) => Promise<void> = guardWith((device) =>
  selfTest(device, { training: false }),
);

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
