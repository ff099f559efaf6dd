// A whole training step of the paired ViT: forward, the four losses, backward, SGD and a read-back.
import { checkAgreement } from "./agreement.js";
import { closeEngines, openEngines } from "./engines.js";
import { imagePairs, vitWeights } from "./inputs.js";
import { timeInterleaved } from "./measure.js";

const VIT_S = {
  family: "vit",
  name: "vit_small_patch16_224",
  imageSize: 224,
  patchSize: 16,
  width: 384,
  depth: 12,
  heads: 6,
  mlpWidth: 1536,
  normEpsilon: 1e-6,
  layerScale: false,
};
const MINIATURE = { ...VIT_S, imageSize: 48, patchSize: 8, width: 128, depth: 2, heads: 2, mlpWidth: 256 };
const CLASSES = 2;

/** What an engine's `step` takes. */
export function stepSpec(pairs, { miniature, depth } = {}) {
  const model = miniature ? MINIATURE : VIT_S;
  const architecture = { ...model, depth: depth ?? model.depth };
  return {
    architecture,
    classes: CLASSES,
    weights: vitWeights(architecture, CLASSES),
    pairs,
    ...imagePairs(pairs, architecture.imageSize, CLASSES),
    // The recipe's decay is too small to show in three steps, so the miniature has one that does.
    optimizer: { lr: 1e-3, momentum: 0.9, weightDecay: miniature ? 5 : 5e-5 },
  };
}

export function defaultPairs({ miniature }, { software }) {
  return miniature || software ? 2 : 16;
}

/** Takes the flags of bench/step.js, and `say` for progress. Returns `{adapter, rows}`. */
export async function benchmarkStep({ say = console.error, ...options } = {}) {
  // Each batch size has engines of its own, so that its peak memory is its own too.
  const groups = [await openEngines({ ...options, say })];
  try {
    const { adapter } = groups[0][0];
    const sizes = options.pairs ?? [defaultPairs(options, adapter)];
    while (groups.length < sizes.length) groups.push(await openEngines({ ...options, say }));

    // The second step's losses show the gradients and the update; the third's show the momentum.
    const slow = adapter.software && !options.miniature;
    const checkedSteps = slow ? 2 : 3;
    const entries = [];
    for (const [index, pairs] of sizes.entries()) {
      entries.push(...(await prepare(groups[index], stepSpec(pairs, options), checkedSteps, say)));
    }

    const runs = options.runs ?? (adapter.software ? 3 : 20);
    say(`Timing ${runs} more of each.`);
    const timed = await timeInterleaved(entries, { warmUps: adapter.software ? 0 : 3, runs });
    for (const { work } of entries) await work.dispose();
    const rows = entries.map(({ engine, pairs }, index) => ({
      ...timed[index],
      pairs,
      peakBytes: engine.peakBytes(),
    }));
    return { adapter, rows };
  } finally {
    await closeEngines(groups.flat());
  }
}

function caseName({ architecture: { width, depth, patchSize, imageSize }, pairs }) {
  const model = width === VIT_S.width && depth === VIT_S.depth ? "ViT-S" : `ViT-${width}x${depth}`;
  return `step ${model}/${patchSize} ${imageSize}px ${pairs} ${pairs === 1 ? "pair" : "pairs"}`;
}

/** Builds the step on each engine and compares the first steps' losses, which also warms them up. */
async function prepare(engines, spec, checkedSteps, say) {
  const name = caseName(spec);
  const entries = [];
  for (const engine of engines)
    entries.push({ name, engine, pairs: spec.pairs, work: await engine.step(spec) });
  for (let step = 1; step <= checkedSteps; step++) {
    say(`Checking ${name}: ${step} of ${checkedSteps}.`);
    const losses = [];
    for (const { work } of entries) losses.push(await work.run());
    for (const term of ["image", "paired", "global", "local"]) {
      const results = engines.map((engine, index) => ({ engine, values: [losses[index][term]] }));
      checkAgreement(`${name}, ${term} loss of step ${step}`, results, 0.1);
    }
  }
  return entries;
}
