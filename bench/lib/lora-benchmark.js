import { wholePicture } from "../../dist/data/augment/crops.js";
import { createNetwork } from "../../dist/models/network.js";
import { Parameters } from "../../dist/nn/parameters.js";
import { openDevice } from "../../dist/node/index.js";
import { designModel, startingModel } from "../../dist/train/design.js";
import { feedOptionsOf } from "../../dist/train/examples.js";
import { frozenTest } from "../../dist/train/freezing.js";
import { Optimizer } from "../../dist/train/optimizer.js";
import { RECIPES } from "../../dist/train/named-recipes.js";
import { TrainingStep } from "../../dist/train/step.js";
import { timeInterleaved } from "./measure.js";

const RANK = 8;
const CLASSES = ["a", "b"];
const VIT_SMALL = { architecture: { name: "vit_small_patch16_224" }, imageSize: 224 };

export async function benchmarkLora({ core, precision, miniature, runs = 7 }) {
  const device = await openDevice({ core, precision, unchecked: true });
  try {
    const batch = miniature ? 2 : device.adapter.software ? 8 : 32;
    const recipe = {
      ...RECIPES.get("small"),
      ...(!miniature && VIT_SMALL),
      alignment: "none",
      augment: "none",
    };
    const start = await startingModel(device, designModel(recipe, {}), CLASSES);
    const entries = [];
    for (const lora of [0, RANK]) {
      const name = `step of ${batch} images, ${recipe.imageSize}px, ${lora ? `LoRA of rank ${lora}` : "every weight"}`;
      const work = await stepOf(device, designModel({ ...recipe, batch, lora }, {}, start));
      entries.push({ name, engine: { name: "lumengrad" }, work });
    }
    return {
      adapter: { ...device.adapter, core: device.tuning.core, precision: device.tuning.precision },
      rows: await timeInterleaved(entries, { warmUps: 1, runs }),
    };
  } finally {
    device.destroy();
  }
}

async function stepOf(device, design) {
  const { recipe, architecture } = design;
  const side = recipe.imageSize;
  const { weights } = await startingModel(device, design, CLASSES);
  const parameters = new Parameters(device, weights, { frozen: frozenTest(design) });
  const feed = feedOptionsOf({ ...design, dataset: { largestPicture: side * side } });
  const optimizer = new Optimizer(parameters, { kind: "adamw" });
  const step = new TrainingStep(createNetwork(architecture, parameters), optimizer, { feed, recipe });
  const pixels = Uint8Array.from({ length: 4 * side * side }, (_, at) => 37 * at);
  const image = wholePicture({ width: side, height: side, pixels });
  const examples = Array.from({ length: recipe.batch }, (_, key) => ({ image, label: key % 2, key }));
  return { run: () => step.run(examples, 1e-4) };
}
