// The convolutions that take most of each network's arithmetic, one pass at a time.
import { checkAgreement } from "./agreement.js";
import { closeEngines, openEngines } from "./engines.js";
import { convolutionInputs } from "./inputs.js";
import { timeInterleaved } from "./measure.js";

/** `side` is the input's, with ResNet at 224 px and the others at 256. Padding keeps it, over the stride. */
const LAYERS = [
  { network: "DenseNet201", side: 64, channels: 128, outputs: 32, size: [3, 3] },
  { network: "DenseNet201", side: 16, channels: 1792, outputs: 896, size: [1, 1] },
  { network: "InceptionResNetV2", side: 14, channels: 384, outputs: 1088, size: [1, 1] },
  { network: "InceptionResNetV2", side: 14, channels: 160, outputs: 192, size: [7, 1] },
  { network: "Xception", side: 16, channels: 728, outputs: 728, size: [1, 1] },
  { network: "Xception", side: 16, channels: 728, outputs: 728, size: [3, 3], depthwise: true },
  { network: "ResNet", side: 56, channels: 64, outputs: 64, size: [3, 3] },
  { network: "ResNet", side: 28, channels: 128, outputs: 256, size: [3, 3], stride: 2 },
  { network: "ResNet", side: 14, channels: 256, outputs: 256, size: [3, 3] },
];
const MINIATURES = [
  { network: "miniature", side: 16, channels: 8, outputs: 4, size: [3, 1] },
  { network: "miniature", side: 6, channels: 4, outputs: 8, size: [3, 3], stride: 2 },
  { network: "miniature", side: 6, channels: 8, outputs: 8, size: [3, 3], depthwise: true },
];

const PASSES = ["forward", "input gradient", "weight gradient"];

export function batchSize({ images, miniature }, { software }) {
  return images ?? (miniature ? 2 : software ? 4 : 32);
}

/** Takes the flags of bench/conv.js, and `say` for progress. Returns `{adapter, rows}`. */
export async function benchmarkLayers({ say = console.error, ...options } = {}) {
  const engines = await openEngines({ ...options, say });
  try {
    const { adapter } = engines[0];
    const images = batchSize(options, adapter);
    const timing = { warmUps: adapter.software ? 0 : 5, runs: options.runs ?? (adapter.software ? 3 : 30) };
    // A lone convolution leaves torch.compile nothing to fuse.
    const timed = engines.filter(({ variant }) => variant !== "compiled autocast");
    const rows = [];
    for (const { network, stride = 1, ...rest } of options.miniature ? MINIATURES : LAYERS) {
      const layer = { ...rest, images, stride, padding: rest.size.map((taps) => (taps - 1) / 2) };
      const name = `${network} ${describe(layer)}`;
      say(`Measuring ${name}.`);
      const operands = convolutionInputs(layer);
      for (const pass of PASSES) {
        rows.push(...(await compare(timed, `${name} ${pass}`, { ...layer, ...operands, pass }, timing)));
      }
    }
    return { adapter, rows };
  } finally {
    await closeEngines(engines);
  }
}

function describe({ images, side, channels, outputs, size, stride, depthwise }) {
  const filter = `${size.join("x")}${stride > 1 ? `/${stride}` : ""}`;
  return `${images}x${side}x${side}x${channels} ${filter} ${depthwise ? "depthwise" : `to ${outputs}`}`;
}

async function compare(engines, name, spec, timing) {
  const entries = [];
  const results = [];
  for (const engine of engines) {
    const work = await engine.convolution(spec);
    await work.run();
    entries.push({ name, engine, work });
    results.push({ engine, values: await work.result() });
  }
  checkAgreement(name, results);
  const rows = await timeInterleaved(entries, timing);
  for (const { work } of entries) await work.dispose();

  const { images, pass, dy, weight, outputs } = spec;
  const flops = (2 * dy.values.length * weight.values.length) / outputs;
  return rows.map((row) => ({ ...row, images, pass, gflops: flops / row.ms / 1e6 }));
}
