import { test } from "uvu";
import * as assert from "uvu/assert";
import { methods } from "#dist/report/methods.js";
import { designModel } from "#dist/train/design.js";
import { RECIPES } from "#dist/train/named-recipes.js";
import { studyOf, variantOf } from "./findings.js";

const study = studyOf({ none: 1, full: 2 });
const textFor = (changes, variant) =>
  methods({ ...study, variants: [{ ...variantOf("full", changes), ...variant }] }).join(" ");

/** For each field of a recipe, a value and how the methods then read. */
const READINGS = {
  architecture: [
    { patchSize: 7, width: 8, depth: 5, heads: 1, mlpWidth: 9 },
    "7 px patches, width 8, 5 blocks",
  ],
  imageSize: [100, "a short side of 114 px, cropped to the central 100 × 100 px"],
  init: ["hf:a/b", "started from hf:a/b"],
  freeze: [2, "embeddings and first 2 blocks were frozen"],
  lora: [4, "LoRA, rank 4"],
  optimizer: ["sgd", "SGD (momentum 0.9"],
  lr: [0.25, "from 0.25 along a cosine"],
  schedule: ["constant", "a constant learning rate of 0.0005"],
  clip: [0.2, "clipped to ±0.2"],
  patience: [4, "patience of 4"],
  keep: ["last", "last epoch's model was kept"],
  momentum: [0.75, "β₁ 0.75"],
  weightDecay: [0.125, "weight decay 0.125"],
  epochs: [9, "2 of a planned 9 epochs"],
  warmupEpochs: [3, "warm-up over 3 epochs"],
  batch: [7, "batches of 7"],
  classWeights: [{ a: 1, b: 2.5 }, "1 for a and 2.5 for b"],
  seed: [11, "seed 11"],
  augment: ["none", "no augmentation"],
  cropArea: [[0.2, 0.9], "20% to 90% of the area"],
  cropRatio: [[0.5, 2], "aspect ratio 0.5 to 2"],
  flip: [false, "1.33)."],
  sharedCrop: [false, "cropped independently"],
  validation: [0, "The last epoch's model was kept"],
  alignment: ["global", "of their class tokens, taken"],
  alignedBlocks: [[0, -2], "after blocks 1 and 3"],
  localWeight: [0.5, "0.5 times that of their response maps"],
  samAsPrinted: [true, "one head, unscaled"],
  samDropout: [0.2, "dropout 0.2"],
  jitter: [
    ["exposure", "orientation"],
    "random orientation (any of the 8 flips and quarter turns) and exposure (gamma 0.61 to 1.65)",
  ],
  labelSmoothing: [0.2, "labels were smoothed by 0.2"],
};
/** The next test has those of other models. The rest show in what they led to, as the records give it. */
const ELSEWHERE = ["encoderDropout", "headDropout", "wholeImage", "clahe", "standardise"].concat([
  "resizeStart",
  "autoLr",
  "calibrate",
  "format",
  "precision",
  "test",
  "modality",
  "freezeByArchitecture",
]);

test("every field of a recipe shows in the methods", () => {
  assert.equal(
    Object.keys(study.variants[0].recipe).filter(
      (field) => !(field in READINGS) && !ELSEWHERE.includes(field),
    ),
    [],
  );
  for (const [field, [value, reading]] of Object.entries(READINGS)) {
    assert.match(textFor({ [field]: value }), reading);
    assert.not.match(textFor({}), reading);
  }
  assert.match(textFor({ alignment: "none", modality: "paired" }), "only the paired images were used");
  assert.match(textFor({}), "on <adapter> in single precision");
});

test("the methods describe a CNN, an ensemble and the hybrid", () => {
  const textOf = (changes) => {
    const recipe = { ...RECIPES.get("cervical-hybrid"), ...changes };
    return textFor({}, designModel(recipe, {}));
  };
  const hybrid = textOf({ init: ["hf:a/b", "hf:c/d"], clahe: 3, standardise: true, freeze: "backbone" });
  for (const reading of [
    "features of densenet201 and inception_resnet_v2 were concatenated, projected",
    "encoder (dropout 0.01) and a head of 1024 hidden units (dropout 0.5)",
    "backbones started from hf:a/b and hf:c/d, and each backbone was frozen",
    "to 256 × 256 px, equalised by CLAHE (clip limit 3), standardised (each channel of each image to mean 0.6, SD 0.15) and normalised (densenet201: mean 0.485/0.456/0.406",
    "6 fixed copies of it: an affine transform",
    "was Adam (",
  ])
    assert.match(hybrid, reading);
  assert.match(textOf({ architecture: { name: "ensemble" } }), "concatenated for a linear classifier");
  assert.match(
    textOf({ architecture: { name: "resnet18" }, freeze: 3 }),
    /was resnet18.*stem and first 3 blocks/,
  );
});

test("what variants share is said once, and what differs is said of each", () => {
  const text = methods(study).join(" ");
  assert.is(text.match(/optimizer/g).length, 1);
  assert.match(text, "In variant “none”, the loss was plain cross-entropy.");
  assert.match(text, "In variant “full”, the loss was the sum of");
});

test("the methods give the scale of slides, and no steps for pictures to a model of features", () => {
  const reading = { microns: 0.25, tileSize: 224 };
  assert.match(textFor({}, { reading }), /0\.25 µm a pixel.*224 × 224 px tiles.*at least 0\.5% of it/);
  const architecture = {
    family: "features",
    name: "features",
    imageSize: 224,
    width: 768,
    encoder: "uni_v1",
  };
  const text = textFor({ alignment: "none" }, { architecture });
  assert.match(text, "read 768 features a tile that uni_v1 had computed");
  assert.not.match(text, /resized|weights started|µm/);
});

test.run();
