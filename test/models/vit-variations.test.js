// ViTs with registers or average pooling, against timm (test/reference/vits.py) and Transformers.
import * as assert from "uvu/assert";
import { reshape } from "#dist/autograd/ops/index.js";
import { Tensor } from "#dist/autograd/tensor.js";
import { decodeModel, encodeModel } from "#dist/models/io/model.js";
import { createNetwork, loadNetwork } from "#dist/models/network.js";
import { Parameters } from "#dist/nn/parameters.js";
import { readModel } from "#dist/node/index.js";
import { designModel, startingModel } from "#dist/train/design.js";
import { objectiveOf } from "#dist/train/objectives/index.js";
import { RECIPES } from "#dist/train/named-recipes.js";
import { expectPyTorchMaps, seededViews } from "../evaluate/heat-map-reference.js";
import { readJson } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose, failureOf } from "../support/expect.js";
import { compareWithTimm } from "./cnn-reference.js";
import { fixturePath, readTensors } from "./files/fixtures.js";
import { VARIED_VITS, variedViT } from "./varied-vits.js";

const test = deviceSuite("ViT variations");

for (const [title, expected] of Object.entries(VARIED_VITS)) {
  const model = variedViT(title);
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

test("the maps that are aligned cover the patches, and no register", async ({ device }) => {
  const recipe = RECIPES.get("small");
  for (const alignment of ["full", "attention"]) {
    const design = designModel({ ...recipe, alignment }, { alignment }, variedViT("registers"));
    const { architecture, weights } = await startingModel(device, design, ["a", "b"]);
    const network = createNetwork(architecture, new Parameters(device, weights));
    const map = objectiveOf(design.recipe).maps(network, Tensor.zeros(device, [1, 16, 16, 3]), recipe);
    assert.equal(map.shape, [1, 4 * 4]);
    expectClose([(await map.read()).reduce((sum, share) => sum + share)], [1], 1e-5);
    network.parameters.dispose();
  }
});

test("an alignment of class tokens is left out where the head reads none, or refused if asked for", async () => {
  const designOf = (title, overrides = {}) =>
    designModel({ ...RECIPES.get("small"), ...overrides }, overrides, variedViT(title));
  assert.is(designOf("registers").recipe.alignment, "full");
  for (const title of ["average pooling", "registers and no class token"]) {
    assert.is(designOf(title).recipe.alignment, "none");
    for (const alignment of ["global", "full", "attention"])
      assert.match(await failureOf(() => designOf(title, { alignment })), "by the mean of its patches");
  }
});

test.run();
