import * as assert from "uvu/assert";
import { modelShapes } from "#dist/models/layout.js";
import { createNetwork } from "#dist/models/network.js";
import { Parameters } from "#dist/nn/parameters.js";
import { designModel } from "#dist/train/design.js";
import { Optimizer } from "#dist/train/optimizer.js";
import { RECIPES } from "#dist/train/named-recipes.js";
import { TrainingStep } from "#dist/train/step.js";
import { cnnFixture, compareWithTimm } from "../models/cnn-reference.js";
import { deviceSuite } from "../support/devices.js";

const test = deviceSuite("CNNs", { precision: "f32", unchecked: true });

/** These have no ReLU and no max pooling, so their gradients are off by rounding alone. */
const SMOOTH = ["convnext_tiny", "efficientnet_b0"];
const ROUNDING = { whole: 1e-4, worst: 1e-2 };
/** Rounding puts a few ReLUs on the other side of zero. PyTorch in f32 is as far from float64 for that. */
const FLIPPED_RELUS = { whole: 2e-2, worst: 1e-1 };

for (const name of [
  "resnet18",
  "resnet50",
  "densenet121",
  "densenet201",
  "inception_resnet_v2",
  "legacy_xception",
  "hybrid",
  "convnext_tiny",
  "efficientnet_b0",
  "inception_v3",
  "vgg16",
]) {
  test(`${name} computes what PyTorch does`, async ({ device }) => {
    const errors = await compareWithTimm(device, cnnFixture(name));
    const report = JSON.stringify(errors);
    assert.ok(errors.evaluation < 1e-3 && errors.training < 1e-3, report);
    assert.ok(errors.statistics.worst < 1e-4, report);
    const allowed = SMOOTH.includes(name) ? ROUNDING : FLIPPED_RELUS;
    assert.ok(errors.gradients.whole < allowed.whole && errors.gradients.worst < allowed.worst, report);
  });
}

test("a step of the full-size hybrid at batch 16 needs under 6 GB", ({ device }) => {
  const { recipe, architecture, preprocessing } = designModel(RECIPES.get("cervical-hybrid"), {});
  const zeros = (shape) => ({ shape, values: new Float32Array(shape.reduce((a, b) => a * b)) });
  device.memory.freeScratch();
  const parameters = new Parameters(
    device,
    new Map([...modelShapes(architecture, 5)].map(([name, shape]) => [name, zeros(shape)])),
  );
  const step = new TrainingStep(
    createNetwork(architecture, parameters),
    new Optimizer(parameters, { kind: "adamw" }),
    {
      feed: { ...preprocessing, imageSize: 256, largestPicture: 256 ** 2, augmentations: true },
      recipe,
    },
  );
  const bytes = step.programs.get(16, 0, 16).scratchBytes + device.memory.liveBytes;
  assert.ok(bytes < 6e9, `${bytes} bytes`);
});

test.run();
