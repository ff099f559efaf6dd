import { test } from "uvu";
import * as assert from "uvu/assert";
import { methods } from "#dist/report/methods.js";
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
  freeze: [2, "the first 2 blocks were frozen"],
  optimizer: ["sgd", "SGD (momentum 0.9"],
  lr: [0.25, "from 0.25 along a cosine"],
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
};
/** The precision and the test groups are given as they came out, and not as they were asked for. */
const ELSEWHERE = ["format", "precision", "test", "modality"];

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
  assert.match(textFor({ alignment: "none", modality: "paired" }), "on the paired image alone");
  assert.match(textFor({}), "on <adapter> in single precision");
});

test("what variants share is said once, and what differs is said of each", () => {
  const text = methods(study).join(" ");
  assert.is(text.match(/optimizer/g).length, 1);
  assert.match(text, "In variant “none”, the loss was the cross-entropy on the ordinary image alone.");
  assert.match(text, "In variant “full”, the loss was the sum of");
});

test.run();
