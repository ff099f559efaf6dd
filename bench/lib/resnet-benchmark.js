// A whole ResNet-18 training step: batch norm on the batch's statistics, cross-entropy, SGD and a read-back.
import { checkAgreement } from "./agreement.js";
import { batchSize } from "./conv-benchmark.js";
import { closeEngines, openEngines } from "./engines.js";
import { noisyPixels, resnetWeights } from "./inputs.js";
import { timeInterleaved } from "./measure.js";

const CLASSES = 5;

/** What an engine's `resnetStep` takes. */
export function resnetSpec(options, adapter) {
  const images = batchSize(options, adapter);
  const imageSize = options.resnetSize ?? (options.miniature ? 64 : 224);
  return {
    images,
    imageSize,
    classes: CLASSES,
    weights: resnetWeights(CLASSES),
    pixels: noisyPixels(images, imageSize),
    labels: Array.from({ length: images }, (_, image) => image % CLASSES),
    // A usual decay is too small to show in three steps, so the miniature has one that does.
    optimizer: {
      momentum: 0.9,
      ...(options.miniature ? { lr: 1e-4, weightDecay: 100 } : { lr: 1e-3, weightDecay: 1e-4 }),
    },
  };
}

/** Takes the flags of bench/conv.js, and `say` for progress. Returns `{adapter, rows}`. */
export async function benchmarkResnet({ say = console.error, ...options } = {}) {
  const engines = await openEngines({ ...options, say });
  try {
    const { adapter } = engines[0];
    const spec = resnetSpec(options, adapter);
    const { images, imageSize } = spec;
    const name = `step ResNet-18 ${imageSize}px ${images} ${images === 1 ? "image" : "images"}`;
    const entries = [];
    for (const engine of engines) entries.push({ name, engine, work: await engine.resnetStep(spec) });

    // The second step's loss shows the gradients and the update; the third's shows the momentum.
    const checkedSteps = adapter.software && !options.miniature ? 2 : 3;
    for (let step = 1; step <= checkedSteps; step++) {
      say(`Checking ${name}: ${step} of ${checkedSteps}.`);
      const results = [];
      for (const { engine, work } of entries) results.push({ engine, values: [await work.run()] });
      checkAgreement(`${name}, loss of step ${step}`, results, 0.1);
    }

    const runs = options.runs ?? (adapter.software ? 3 : 20);
    say(`Timing ${runs} more of each.`);
    const timed = await timeInterleaved(entries, { warmUps: adapter.software ? 0 : 3, runs });
    for (const { work } of entries) await work.dispose();
    const rows = timed.map((row, index) => ({ ...row, images, peakBytes: engines[index].peakBytes() }));
    return { adapter, rows };
  } finally {
    await closeEngines(engines);
  }
}
