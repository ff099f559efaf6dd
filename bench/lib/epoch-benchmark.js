// What training costs beyond its steps.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Tensor } from "../../dist/autograd/tensor.js";
import { nodePlatform } from "../../dist/node/platform.js";
import { writeSyntheticData } from "../../dist/node/synthetic.js";
import { startingModel } from "../../dist/train/design.js";
import { batchesOf } from "../../dist/train/examples.js";
import { planRun } from "../../dist/train/plan.js";
import { Run } from "../../dist/train/run.js";
import { RunFolder } from "../../dist/workflows/folders/run-folder.js";
import { openDataset } from "../../dist/workflows/steps/data.js";
import { needsOf, readDesign } from "../../dist/workflows/steps/design.js";
import { Job } from "../../dist/workflows/steps/job.js";
import { open } from "../engines/lumengrad.js";
import { printTable } from "./table.js";

const SYNTHETIC_SIDE = 256;
const MINIATURE = { recipe: "small", imageSize: 16, batch: 4 };
/** Long enough that the timed epochs include one of the saves that come by the clock. */
const TIMED_SECONDS = 35;

/** Takes the flags of bench/epoch.js, and `say` for progress. Returns `{adapter, rows}`. */
export async function benchmarkEpoch({ say = console.error, ...options }) {
  const engine = await open(options);
  const folder = await mkdtemp(join(tmpdir(), "lumengrad-epoch-"));
  try {
    await readZerosIfNothingRuns(engine.device);
    const plan = await planOf(options, engine.adapter, folder);
    const store = await RunFolder.open(nodePlatform, join(folder, "run"));
    say("Training.");
    const { epochs, saves, ms, stepsMs } = await timeEpochs(engine.device, plan, store, options);
    await plan.dataset.close();
    const row = { engine: engine.name, steps: batchesOf(plan, 0).length };
    const rows = [
      { case: "epoch", ...row, ms, epochs, saves },
      { case: "steps", ...row, ms: stepsMs },
    ];
    return { adapter: engine.adapter, rows };
  } finally {
    engine.close();
    await rm(folder, { recursive: true });
  }
}

export function printEpoch(result) {
  const [{ ms, epochs, saves, steps }, bare] = result.rows;
  printTable(result);
  console.log(
    `An epoch takes ${(ms / bare.ms).toFixed(2)} times as long as its ${steps} steps alone. ` +
      `That is the mean of ${epochs}, over which the run was saved ${saves === 1 ? "once" : `${saves} times`}.`,
  );
}

/** A driver with no card runs nothing, and what it reads back is noise, which the trainer would take for divergence. */
async function readZerosIfNothingRuns(device) {
  const [echo] = await device.scope(() => Tensor.from(device, [1], [Math.PI]).read());
  if (echo === Math.fround(Math.PI)) return;
  const read = device.read.bind(device);
  device.read = async (regions) => (await read(regions)).map((bytes) => new Uint8Array(bytes).fill(0).buffer);
}

async function planOf({ data, pairs, recipe = "cpc-trans", miniature }, { software }, folder) {
  const job = new Job(nodePlatform);
  const design = await readDesign(job, {
    recipe,
    init: "none",
    epochs: 1e6,
    patience: 0,
    ...(miniature && MINIATURE),
  });
  const [count, size] = miniature ? [20, 16] : [pairs ?? (software ? 10 : 800), SYNTHETIC_SIDE];
  const manifest = data ?? (await writeSyntheticData(folder, { count, size, seed: 0 }));
  return planRun(design, await openDataset(job, { paths: [manifest] }, needsOf(design)));
}

/**
 * Runs what `train` runs, but for its self-test, which a driver with no card would fail. The first epoch compiles
 * the kernels and is not timed. After each later one come as many bare steps, so that the two take turns.
 */
async function timeEpochs(device, plan, folder, { runs, miniature }) {
  const totals = { epochs: 0, saves: 0, ms: 0, stepsMs: 0 };
  const stop = new AbortController();
  const store = {
    features: folder.features,
    saveModel: (model) => folder.saveModel(model),
    saveCheckpoint(checkpoint) {
      if (started && !stop.signal.aborted) totals.saves++;
      return folder.saveCheckpoint(checkpoint);
    },
  };

  let [started, batches] = [];
  const onEpoch = async ({ epoch }) => {
    // A save's writing would go on during the bare steps, so all of it is charged to the epoch.
    await run.saver.written();
    const ms = performance.now() - started;
    batches ??= await Promise.all(batchesOf(plan, 0).map((indices) => run.trainer.examples(indices, 0)));
    if (epoch > 1) {
      totals.ms += ms;
      totals.stepsMs += await timeSteps(run.trainer.step, batches);
      totals.epochs++;
      const enough = runs
        ? totals.epochs >= runs
        : miniature || totals.ms + totals.stepsMs > 1000 * TIMED_SECONDS;
      if (enough) stop.abort();
    }
    started = performance.now();
  };
  const model = await startingModel(device, plan, plan.dataset.classes);
  const run = new Run(device, { plan, model, store, observer: { onEpoch }, stop: stop.signal });
  try {
    await run.start();
    await run.finish();
  } catch (error) {
    if (error !== stop.signal.reason) throw error;
  } finally {
    await run.dispose();
  }
  return { ...totals, ms: totals.ms / totals.epochs, stepsMs: totals.stepsMs / totals.epochs };
}

/** With the examples drawn and on the device beforehand, and one read-back at the end. */
async function timeSteps(step, batches) {
  const started = performance.now();
  for (const examples of batches) step.submit(examples, 0);
  await step.collect();
  return performance.now() - started;
}
