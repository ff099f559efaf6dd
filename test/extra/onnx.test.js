// ONNX Runtime against the engine, on the same bytes.
import { join } from "node:path";
import { env, InferenceSession, Tensor } from "onnxruntime-web";
import * as assert from "uvu/assert";
import { Classifier } from "#dist/index.js";
import { architectureOf, parseArchitecture } from "#dist/models/families.js";
import { encodeOnnx } from "#dist/models/io/onnx/encode.js";
import { IMAGENET, UNNORMALISED } from "#dist/models/stored.js";
import { readModel } from "#dist/node/index.js";
import { Random } from "#dist/random.js";
import { seededWeights } from "../models/cnn-reference.js";
import { readFixture } from "../models/files/checkpoints.js";
import { VARIED_VITS, variedViT } from "../models/varied-vits.js";
import { FIXTURES } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose } from "../support/expect.js";

env.wasm.numThreads = 1;
const test = deviceSuite("ONNX", { precision: "f32", unchecked: true });
const WHOLE = { interpolation: "bilinear", cropFraction: 1, cropMode: "squash" };

/** Noise over a slope, dimmer from one picture to the next. */
function picturesOf(size) {
  const random = new Random("pictures");
  const level = (at, index) => ((at / size ** 2) * 40 + random.below(95)) / (1 + index);
  return [0, 1, 2].map((index) => ({
    width: size,
    height: size,
    pixels: Uint8Array.from({ length: 4 * size ** 2 }, (_, at) => (at % 4 === 3 ? 255 : level(at, index))),
  }));
}

async function expectAgreement(device, model) {
  const size = model.architecture.imageSize;
  const pictures = picturesOf(size);
  const classifier = await Classifier.load(device, model);
  const expected = (await classifier.predict(pictures)).map(({ probabilities }) => probabilities);
  classifier.dispose();
  // Saturated or constant probabilities would agree whatever the graph did.
  assert.ok(
    expected[0].some((value, at) => Math.abs(value - expected[2][at]) > 1e-3),
    `${expected}`,
  );

  const session = await InferenceSession.create(encodeOnnx(model));
  for (const count of [3, 1]) {
    const rgb = pictures.slice(0, count).flatMap(({ pixels }) => [...pixels.filter((_, at) => at % 4 < 3)]);
    const { probabilities } = await session.run({ pixels: new Tensor("uint8", rgb, [count, size, size, 3]) });
    assert.equal(probabilities.dims, [count, model.classes.length]);
    expectClose(probabilities.data, expected.slice(0, count).flat(), 1e-4);
  }
  await session.release();
}

for (const [name, imageSize, clahe, standardise] of [
  ["transformers-vit", 16],
  ["timm-layer-scale", 30],
  ["timm-layer-scale", 64, 4],
  ["timm-layer-scale", 35, 40],
  ["timm-layer-scale", 35, 40, { mean: 0.6, std: 0.3 }],
]) {
  test(`${name} at ${imageSize} px${clahe ? ", through CLAHE" : ""}${standardise ? ", standardised" : ""}`, async ({
    device,
  }) => {
    const model = await readModel(join(FIXTURES, "models", name));
    const architecture = { ...model.architecture, imageSize };
    const preprocessing = { ...model.preprocessing, ...WHOLE, clahe, standardise };
    await expectAgreement(device, { ...model, architecture, preprocessing });
  });
}

// The temperature also brings the logits of random weights into the softmax's range.
for (const [name, imageSize, temperature] of [
  ["resnet18", 33, 20],
  ["densenet121", 32, 5],
  ["legacy_xception", 40, 5],
  ["inception_v3", 75, 0.5],
  ["ensemble:convnext_tiny+efficientnet_b0", 32, 0.2],
  ["hybrid:inception_resnet_v2+resnet18", 75, 0.5],
]) {
  test(`${name} at ${imageSize} px`, async ({ device }) => {
    const architecture = architectureOf({ architecture: parseArchitecture(name), imageSize });
    await expectAgreement(device, {
      architecture,
      preprocessing: { ...WHOLE, ...(architecture.backbones ? UNNORMALISED : IMAGENET) },
      classes: ["a", "b", "c"],
      weights: seededWeights(architecture, 3),
      decision: { temperature, classWeights: { a: 1.5, b: 1, c: 0.7 } },
    });
  });
}

for (const title of Object.keys(VARIED_VITS)) {
  test(`a ViT with ${title}, at another size`, async ({ device }) => {
    const model = variedViT(title);
    await expectAgreement(device, { ...model, architecture: { ...model.architecture, imageSize: 12 } });
  });
}

for (const reference of ["unicas.pth", "dinov3-plus/"]) {
  test(`${reference}, with SwiGLU or rotary positions`, async ({ device }) => {
    const model = await readFixture(reference);
    const head = seededWeights(model.architecture, 3);
    const weights = new Map([...head, ...model.weights]);
    await expectAgreement(device, {
      ...model,
      preprocessing: { ...model.preprocessing, ...WHOLE },
      classes: ["a", "b", "c"],
      weights,
    });
  });
}

test.run();
