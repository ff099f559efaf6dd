// Times a ViT-S/16 training step with low-rank adapters against one that trains every weight, in turns.
import { parseArgs } from "node:util";
import { wholePicture } from "../dist/data/augment/crops.js";
import { createNetwork } from "../dist/models/network.js";
import { Parameters } from "../dist/nn/parameters.js";
import { openDevice } from "../dist/node/index.js";
import { designModel, startingModel } from "../dist/train/design.js";
import { feedOptionsOf } from "../dist/train/examples.js";
import { frozenTest } from "../dist/train/freezing.js";
import { Optimizer } from "../dist/train/optimizer.js";
import { RECIPES } from "../dist/train/recipe.js";
import { TrainingStep } from "../dist/train/step.js";

const options = {
  json: { type: "boolean" },
  miniature: { type: "boolean" },
  turns: { type: "string", default: "7" },
};
const { json, miniature, turns } = parseArgs({ options }).values;
const device = await openDevice({ unchecked: true });
const batch = device.adapter.software ? 4 : 32;
const model = miniature
  ? RECIPES.get("small")
  : { architecture: { name: "vit_small_patch16_224" }, imageSize: 224 };
const recipe = { ...RECIPES.get("small"), ...model, alignment: "none", augment: "none", batch };
const start = await startingModel(device, designModel(recipe, {}), ["a", "b"]);

const side = recipe.imageSize;
const picture = {
  width: side,
  height: side,
  pixels: Uint8Array.from({ length: 4 * side * side }, (_, at) => at * 37),
};
const examples = Array.from({ length: batch }, (_, at) => ({
  image: wholePicture(picture),
  label: at % 2,
  key: at,
}));

const steps = new Map();
for (const lora of [0, 8]) {
  const design = designModel({ ...recipe, lora }, {}, start);
  const { weights } = await startingModel(device, design, start.classes);
  const parameters = new Parameters(device, weights, { frozen: frozenTest(design) });
  const feed = feedOptionsOf({ ...design, dataset: { largestPicture: side * side } });
  const optimizer = new Optimizer(parameters, { kind: "adamw" });
  const step = new TrainingStep(createNetwork(design.architecture, parameters), optimizer, { feed, recipe });
  await step.run(examples, 1e-4);
  steps.set(lora ? `LoRA of rank ${lora}` : "every weight", { step, times: [] });
}
for (let turn = 0; turn < Number(turns); turn++) {
  for (const { step, times } of steps.values()) {
    const began = performance.now();
    await step.run(examples, 1e-4);
    times.push(performance.now() - began);
  }
}

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
const rows = [...steps].map(([name, { times }]) => ({ case: name, engine: "lumengrad", ms: median(times) }));
const table = rows.map((row) => `${row.case}: ${row.ms.toFixed(1)} ms, ${(row.ms / rows[0].ms).toFixed(2)}`);
const title = `${device.adapter.name}, ${batch} images of ${side} px`;
console.log(json ? JSON.stringify({ adapter: device.adapter.name, rows }) : [title, ...table].join("\n"));
device.destroy();
