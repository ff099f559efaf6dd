import type { Device } from "../gpu/device.js";
import { startingModel } from "./design.js";
import { batchesOf } from "./examples.js";
import type { Plan } from "./plan.js";
import { Trainer } from "./trainer.js";

export interface Estimate {
  /** Of training alone, scaled up from one timed step. */
  secondsPerEpoch: number;
  seconds: number;
  gpuBytes: number;
  /** How many parts each batch runs in. */
  parts: number;
}

/** A CPU's time grows in step with the batch, so a few samples' work is enough to time. */
const SOFTWARE_FLOPS = 5e10;

/** Measures what a plan will take on this device, by running a step of it. */
export async function estimateRun(device: Device, plan: Plan): Promise<Estimate> {
  const before = device.memory.liveBytes;
  const trainer = new Trainer(device, plan, await startingModel(device, plan, plan.dataset.classes));
  try {
    await trainer.fit();
    const gpuBytes = device.memory.liveBytes - before;
    const [batch] = batchesOf(plan, 0);
    const { partSize, programs } = trainer.step;
    const sampleFlops = programs.get(1, plan.recipe.alignment === "none" ? 0 : 1, 1).flops;
    const timed = device.adapter.software ? batch.slice(0, Math.ceil(SOFTWARE_FLOPS / sampleFlops)) : batch;
    const examples = await trainer.examples(timed, 0);

    // The first run compiles the kernels.
    await trainer.step.run(examples, 0);
    const started = performance.now();
    await trainer.step.run(examples, 0);
    const secondsPerEpoch = ((performance.now() - started) / 1000 / timed.length) * plan.splits.train.length;
    const seconds = secondsPerEpoch * plan.recipe.epochs;
    return { secondsPerEpoch, seconds, gpuBytes, parts: Math.ceil(batch.length / partSize) };
  } finally {
    trainer.dispose();
  }
}
