// Every kind of CNN shows its early stages, and answers as it does without them.
import * as assert from "uvu/assert";
import { Classifier } from "#dist/index.js";
import { architectureOf, parseArchitecture } from "#dist/models/families.js";
import { IMAGENET, UNNORMALISED } from "#dist/models/stored.js";
import { pattern } from "../data/support.js";
import { seededWeights } from "../models/cnn-reference.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose } from "../support/expect.js";

const test = deviceSuite("early features", { precision: "f32", unchecked: true });
const WHOLE = { interpolation: "bilinear", cropFraction: 1, cropMode: "squash" };

// The widths are those of timm's stages or dense blocks.
for (const [name, imageSize, widths] of [
  ["resnet18", 33, [64, 128, 256]],
  ["densenet121", 32, [256, 512, 1024]],
  ["ensemble:convnext_tiny+efficientnet_b0", 32, [96, 192, 384]],
]) {
  test(name, async ({ device }) => {
    const architecture = architectureOf({ architecture: parseArchitecture(name), imageSize });
    const preprocessing = { ...WHOLE, ...(architecture.backbones ? UNNORMALISED : IMAGENET) };
    const model = {
      architecture,
      preprocessing,
      classes: ["a", "b", "c"],
      weights: seededWeights(architecture, 3),
    };
    const predictions = [];
    for (const earlyFeatures of [false, true]) {
      const classifier = await Classifier.load(device, model, { earlyFeatures });
      predictions.push(...(await classifier.predict([pattern(imageSize, imageSize)])));
      classifier.dispose();
    }
    const [plain, { features, earlyFeatures }] = predictions;
    expectClose(features, plain.features, 1e-6);
    assert.equal(
      earlyFeatures.map(({ length }) => length),
      widths,
    );
    assert.ok(earlyFeatures.flat().every(Number.isFinite));
  });
}

test.run();
