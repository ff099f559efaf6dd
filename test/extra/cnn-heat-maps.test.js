import * as assert from "uvu/assert";
import { titleOf } from "#dist/evaluate/heat-maps.js";
import { UNNORMALISED } from "#dist/models/stored.js";
import { Random } from "#dist/random.js";
import { expectPyTorchMaps, REFERENCE } from "../evaluate/heat-map-reference.js";
import { seededWeights } from "../models/cnn-reference.js";
import { deviceSuite } from "../support/devices.js";

const TITLES = {
  resnet18: ["Grad-CAM"],
  densenet121: ["Grad-CAM"],
  hybrid: ["Grad-CAM, resnet18", "Grad-CAM, resnet50"],
};
const classes = ["a", "b", "c"];
const preprocessing = { ...UNNORMALISED, interpolation: "bilinear", cropFraction: 1, cropMode: "center" };
const test = deviceSuite("Grad-CAM of CNNs");

for (const [name, titles] of Object.entries(TITLES)) {
  test(`${name}'s is PyTorch's`, async ({ device }) => {
    const { architecture, probabilities } = REFERENCE[name];
    const { imageSize } = architecture;
    const random = new Random("bytes");
    const views = probabilities.map(() => {
      const levels = new Float32Array(4 * imageSize ** 2).map(() => 128 + 127 * random.uniform(-1, 1));
      return { width: imageSize, height: imageSize, pixels: Uint8Array.from(levels) };
    });
    const model = {
      architecture,
      preprocessing,
      classes,
      weights: seededWeights(architecture, classes.length),
    };
    const maps = await expectPyTorchMaps(device, model, views, REFERENCE[name]);
    assert.equal(maps.map(titleOf), titles);
  });
}

test.run();
