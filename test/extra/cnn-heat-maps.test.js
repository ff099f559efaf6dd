import * as assert from "uvu/assert";
import { titleOf } from "#dist/evaluate/heat-maps.js";
import { UNNORMALISED } from "#dist/models/stored.js";
import { expectPyTorchMaps, REFERENCE, seededViews } from "../evaluate/heat-map-reference.js";
import { seededWeights } from "../models/cnn-reference.js";
import { deviceSuite } from "../support/devices.js";

const TITLES = {
  resnet18: ["Grad-CAM"],
  densenet121: ["Grad-CAM"],
  convnext_tiny: ["Grad-CAM"],
  hybrid: ["Grad-CAM, resnet18", "Grad-CAM, resnet50"],
};
const classes = ["a", "b", "c"];
const preprocessing = { ...UNNORMALISED, interpolation: "bilinear", cropFraction: 1, cropMode: "center" };
const test = deviceSuite("Grad-CAM of CNNs");

for (const [name, titles] of Object.entries(TITLES)) {
  test(`${name}'s is PyTorch's`, async ({ device }) => {
    const { architecture, probabilities } = REFERENCE[name];
    const views = seededViews(probabilities.length, architecture.imageSize);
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
