import type { Device } from "../gpu/device.js";
import { startingModel } from "./design.js";
import { batchesOf, exampleCount } from "./examples.js";
import { hasFixedFeatures, normalisesBatches } from "./freezing.js";
import { objectiveOf } from "./objectives/index.js";
import type { Plan } from "./plan.js";
import { teacherPlans } from "./teachers.js";
import { Trainer } from "./trainer.js";

export interface Estimate {
  /** Scaled up from one timed step. It leaves out validation. */
  secondsPerEpoch: number;
  /** All the epochs, plus any teachers' and computing frozen backbones' features once. */
  seconds: number;
  gpuBytes: number;
  /** How many micro-batches each batch runs in. */
  parts: number;
}

/** A CPU's time grows in step with the batch, so a few samples' work is enough to time. */
const SOFTWARE_FLOPS = 5e10;

/** Measures what a plan will take on this device, by running a step of it. */
export async function estimateRun(device: Device, plan: Plan): Promise<Estimate> {
  const estimate = await estimateAlone(device, plan);
  for (const [, teacher] of teacherPlans(plan))
    estimate.seconds += (await estimateAlone(device, teacher)).seconds;
  return estimate;
}

async function estimateAlone(device: Device, plan: Plan): Promise<Estimate> {
  const before = device.memory.liveBytes;
  const model = await startingModel(device, plan, plan.dataset.classes);
  // An untrained teacher takes as long as a trained one.
  const teachers = Object.fromEntries(teacherPlans(plan).map(([name]) => [name, model]));
  const trainer = new Trainer(device, plan, model, { teachers });
  const secondsForAll = async (indices: number[], work: () => Promise<unknown>): Promise<number> => {
    const started = performance.now();
    await work();
    return ((performance.now() - started) / 1000 / indices.length) * exampleCount(plan);
  };
  try {
    await trainer.fitBatch();
    const gpuBytes = device.memory.liveBytes - before;
    const [batch, next = []] = batchesOf(plan, 0);
    const { microBatch, programs } = trainer.step;
    // Batch norm needs two samples.
    const fewest = normalisesBatches(plan) ? 2 : 1;
    const sampleFlops =
      programs.get(fewest, objectiveOf(plan.recipe).needsPairs ? fewest : 0, fewest).flops / fewest;
    const timed = device.adapter.software
      ? batch.slice(0, Math.max(fewest, Math.ceil(SOFTWARE_FLOPS / sampleFlops)))
      : batch;
    const examples = await trainer.examples(timed, 0);

    // The first run compiles the kernels.
    await trainer.step.run(examples, 0);
    const secondsPerEpoch = await secondsForAll(timed, () => trainer.step.run(examples, 0));
    const once =
      hasFixedFeatures(plan) && next.length > 0
        ? await secondsForAll(next, () => trainer.examples(next, 0))
        : 0;
    const seconds = once + secondsPerEpoch * plan.recipe.epochs;
    return { secondsPerEpoch, seconds, gpuBytes, parts: Math.ceil(batch.length / microBatch) };
  } finally {
    trainer.dispose();
  }
}
