// A step's kernels hardly depend on the data, so they can compile while that is still being read.
import type { Device } from "../gpu/device.js";
import { createNetwork } from "../models/network.js";
import { Parameters } from "../nn/parameters.js";
import { product } from "../autograd/tensor.js";
import { feedOptionsOf } from "./examples.js";
import { parametersInTraining, type Design } from "./design.js";
import { frozenTest } from "./freezing.js";
import { objectiveOf } from "./objectives/index.js";
import { Optimizer } from "./optimizer.js";
import { verifyTraining } from "./self-test.js";
import { TrainingStep } from "./step.js";

/** Any number of classes needs the same kernels. */
const CLASSES = 2;

/** Compiles what it can of a design's step before `stop` is aborted. It runs nothing, and leaves no tensor behind. */
export async function compileAhead(device: Device, design: Design, stop: AbortSignal): Promise<void> {
  await verifyTraining(device);
  if (stop.aborted || design.recipe.pool) return;
  // Teachers are trained first, and they are plain classifiers.
  const recipe = objectiveOf(design.recipe).teachers
    ? { ...design.recipe, alignment: "none" as const }
    : design.recipe;
  const [{ architecture }, objective] = [design, objectiveOf(recipe)];
  const zeros = new Map(
    parametersInTraining({ ...design, recipe }, CLASSES).map(([name, { shape }]) => [
      name,
      { shape, values: new Float32Array(product(shape)) },
    ]),
  );
  const parameters = new Parameters(device, zeros, { frozen: frozenTest(design) });
  const optimizer = new Optimizer(parameters, { ...recipe, kind: recipe.optimizer });
  const step = new TrainingStep(createNetwork(architecture, parameters), optimizer, {
    feed: feedOptionsOf({ ...design, dataset: { largestPicture: 1 } }),
    recipe,
  });
  try {
    const { batch } = recipe;
    await device.warm(step.programs.get(batch, objective.needsPairs ? batch : 0, batch).dispatches, stop);
  } finally {
    for (const owned of [step, optimizer, parameters]) owned.dispose();
  }
}
