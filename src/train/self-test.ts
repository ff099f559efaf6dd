// The whole self-test: the ops' checks, and those of the optimizers.
import { guardWith, relativeError, selfTest, verdictOn, type SelfTest } from "../autograd/self-test.js";
import type { Device } from "../gpu/device.js";
import { Parameters } from "../nn/parameters.js";
import { Optimizer, type OptimizerOptions } from "./optimizer.js";

const GRADIENT = [0.5, -2, 0.25, 1, -0.75];
const [LEARNING_RATE, MOMENTUM] = [0.1, 0.9];

/** A weight that starts at 0, after two steps with the same gradient. */
const AFTER_TWO_STEPS: Record<OptimizerOptions["kind"], (gradient: number) => number> = {
  sgd: (gradient) => -LEARNING_RATE * (2 + MOMENTUM) * gradient,
  adamw: (gradient) => -LEARNING_RATE * 2 * Math.sign(gradient),
};

export async function trainingSelfTest(device: Device): Promise<SelfTest> {
  const { checks } = await selfTest(device);
  const optimizer = Math.max(await optimizerError(device, "sgd"), await optimizerError(device, "adamw"));
  return verdictOn(device, { ...checks, optimizer });
}

/** Call it before training. */
export const verifyTraining: (device: Device) => Promise<void> = guardWith(trainingSelfTest);

async function optimizerError(device: Device, kind: OptimizerOptions["kind"]): Promise<number> {
  const zeros = { shape: [GRADIENT.length], values: new Float32Array(GRADIENT.length) };
  const parameters = new Parameters(device, new Map([["weight", zeros]]));
  const optimizer = new Optimizer(parameters, { kind, momentum: MOMENTUM });
  try {
    const weight = parameters.get("weight");
    const [scale] = await optimizer.lossScale.read();
    for (let step = 0; step < 2; step++) {
      weight.gradient!.write(GRADIENT.map((value) => value * scale));
      optimizer.step(LEARNING_RATE);
    }
    return relativeError(await weight.read(), GRADIENT.map(AFTER_TWO_STEPS[kind]));
  } finally {
    optimizer.dispose();
    parameters.dispose();
  }
}
