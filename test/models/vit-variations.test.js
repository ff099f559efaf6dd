// ViTs with registers or average pooling, against timm (test/reference/vits.py) and Transformers.
import { join } from "node:path";
import * as assert from "uvu/assert";
import { reshape } from "#dist/autograd/ops/index.js";
import { Tensor } from "#dist/autograd/tensor.js";
import { decodeModel, encodeModel } from "#dist/models/io/model.js";
import { parseTimmConfig } from "#dist/models/io/timm-config.js";
import { loadNetwork } from "#dist/models/network.js";
import { UNNORMALISED } from "#dist/models/stored.js";
import { readModel } from "#dist/node/index.js";
import { designModel } from "#dist/train/design.js";
import { RECIPES } from "#dist/train/recipe.js";
import { expectPyTorchMaps, seededViews } from "../evaluate/heat-map-reference.js";
import { FIXTURES, readJson } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose, failureOf } from "../support/expect.js";
import { compareWithTimm, seededWeights } from "./cnn-reference.js";
import { fixturePath, readTensors } from "./files/fixtures.js";

const test = deviceSuite("ViT variations");
const CASES = readJson(join(FIXTURES, "vits.json"));

function modelOf({ config }) {
  const { architecture } = parseTimmConfig(config, "config.json");
  const preprocessing = { ...UNNORMALISED, interpolation: "bilinear", cropFraction: 1, cropMode: "center" };
  return { architecture, preprocessing, classes: [..."abcde"], weights: seededWeights(architecture, 5) };
}

for (const [title, expected] of Object.entries(CASES)) {
  const model = modelOf(expected);
  const { architecture } = model;

  test(`${title}: logits and gradients are timm's`, async ({ device }) => {
    const errors = await compareWithTimm(device, { ...expected, architecture });
    const report = JSON.stringify(errors);
    assert.ok(errors.evaluation < 1e-5 && errors.training < 1e-5, report);
    assert.ok(errors.gradients.whole < 1e-5 && errors.gradients.worst < 1e-3, report);
  });

  test(`${title}: heat maps at another size are timm's`, async ({ device }) => {
    const { imageSize, ...maps } = expected.heatMaps;
    const resized = { ...model, architecture: { ...architecture, imageSize } };
    await expectPyTorchMaps(device, resized, seededViews(maps.probabilities.length, imageSize), maps);
  });

  test(`${title}: survives a save, under any name`, async () => {
    for (const name of [architecture.name, "vit_base_patch16_reg4_gap_256", "my_vit"]) {
      const files = encodeModel({ ...model, architecture: { ...architecture, name } });
      const again = await decodeModel(async (file) => files.get(file), "folder");
      assert.equal({ ...again.architecture, name }, { ...architecture, name });
    }
  });
}

test("Transformers' DINOv2 with registers computes what PyTorch does, at two sizes", async ({ device }) => {
  const folder = "transformers-dinov2-registers";
  const model = await readModel(fixturePath(folder));
  for (const { imageSize, features } of readJson(fixturePath(`${folder}/expected.json`))) {
    const planes = readTensors(`${folder}/inputs.safetensors`).get(String(imageSize)).values;
    const pixels = planes.map((_, at) => planes[(at % 3) * imageSize ** 2 + Math.floor(at / 3)]);
    const network = await loadNetwork(device, {
      ...model,
      architecture: { ...model.architecture, imageSize },
    });
    const images = reshape(Tensor.from(device, [imageSize ** 2, 3], pixels), [1, imageSize, imageSize, 3]);
    expectClose(await network.features(images).read(), features, 1e-5);
    network.parameters.dispose();
  }
});

test("an alignment of class tokens is left out for a ViT that has none, or refused if asked for", async () => {
  const [recipe, start] = [RECIPES.get("small"), modelOf(CASES["registers and no class token"])];
  assert.is(designModel(recipe, {}, start).recipe.alignment, "none");
  assert.match(await failureOf(() => designModel(recipe, { alignment: "full" }, start)), "class token");
  assert.is(designModel(recipe, {}, modelOf(CASES.registers)).recipe.alignment, "full");
});

test.run();
