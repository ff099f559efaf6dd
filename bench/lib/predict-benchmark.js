// Prediction as `lumengrad predict` runs it once its images are decoded: uploads, forward passes and read-backs.
import { Predictor } from "../../dist/evaluate/predictor.js";
import { createNetwork } from "../../dist/models/network.js";
import { Parameters } from "../../dist/nn/parameters.js";
import { open } from "../engines/lumengrad.js";
import { noisyPixels } from "./inputs.js";
import { timeInterleaved } from "./measure.js";
import { resnetSpec } from "./resnet-benchmark.js";
import { stepSpec } from "./step-benchmark.js";

const SIGNED_UNIT_RANGE = [0.5, 0.5, 0.5];

/** Takes the flags of bench/predict.js. Returns `{adapter, rows}`. */
export async function benchmarkPrediction(options) {
  const engine = await open(options);
  try {
    const { adapter, device } = engine;
    const images = options.images ?? (options.miniature ? 2 : adapter.software ? 8 : 256);
    const { imageSize, weights } = resnetSpec({ ...options, images: 1 }, adapter);
    const models = {
      ViT: stepSpec(1, options),
      "ResNet-18": { architecture: { family: "cnn", name: "resnet18", imageSize }, weights },
    };
    const entries = Object.entries(models).map(([name, model]) => ({
      name: `predict ${name} ${model.architecture.imageSize}px ${images} images`,
      engine,
      work: predictionOf(device, model, images),
    }));
    const rows = await timeInterleaved(entries, {
      warmUps: 1,
      runs: options.runs ?? (adapter.software ? 3 : 10),
    });
    return { adapter, rows: rows.map((row) => ({ ...row, imagesPerSecond: (1000 * images) / row.ms })) };
  } finally {
    engine.close();
  }
}

function predictionOf(device, { architecture, weights }, images) {
  const network = createNetwork(architecture, new Parameters(device, weights, { frozen: () => true }));
  const predictor = new Predictor(
    network,
    { interpolation: "bilinear", mean: SIGNED_UNIT_RANGE, std: SIGNED_UNIT_RANGE },
    true,
  );
  const side = architecture.imageSize;
  const pictures = Array(images).fill({ width: side, height: side, pixels: noisyPixels(1, side) });
  return { run: () => predictor.predict(pictures, (picture) => picture) };
}
