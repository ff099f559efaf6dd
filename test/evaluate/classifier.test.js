// Small models in each layout, from file and picture to output, against timm and Transformers.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as assert from "uvu/assert";
import { Classifier, InputError } from "#dist/index.js";
import { decodeImage, readModel } from "#dist/node/index.js";
import { pattern, pictureOf } from "../data/support.js";
import { FIXTURES, readJson } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose, failureOf } from "../support/expect.js";

const test = deviceSuite("classifier");

for (const name of ["transformers-vit", "transformers-dinov2", "timm-layer-scale"]) {
  const folder = join(FIXTURES, "models", name);
  for (const { imageSize, features, probabilities = [] } of readJson(join(folder, "expected.json"))) {
    test(`${name} at ${imageSize} px`, async ({ device }) => {
      const model = await readModel(folder);
      const classifier = await Classifier.load(device, {
        ...model,
        architecture: { ...model.architecture, imageSize },
      });
      const [prediction] = await classifier.predict([
        await decodeImage(readFileSync(join(folder, "image.png"))),
      ]);
      expectClose(prediction.features, features, 1e-4);
      expectClose(prediction.probabilities, probabilities, 1e-4);
      classifier.dispose();
    });
  }
}

const folder = join(FIXTURES, "models", "timm-layer-scale");
const [model, picture] = [
  await readModel(folder),
  await decodeImage(readFileSync(join(folder, "image.png"))),
];
const expected = readJson(join(folder, "expected.json"));
const resized = (imageSize) => ({ ...model, architecture: { ...model.architecture, imageSize } });

test("models that load at once all work, while their positions are resampled", async ({ device }) => {
  const cases = [...expected, ...expected];
  const classifiers = await Promise.all(
    cases.map(({ imageSize }) => Classifier.load(device, resized(imageSize))),
  );
  const predictions = await Promise.all(classifiers.map((classifier) => classifier.predict([picture])));
  predictions.forEach(([{ features }], index) => expectClose(features, cases[index].features, 1e-4));
  for (const classifier of classifiers) classifier.dispose();
});

test("views average the predictions for a picture's flips and turns", async ({ device }) => {
  const size = model.architecture.imageSize;
  const whole = { ...model, preprocessing: { ...model.preprocessing, cropFraction: 1 } };
  const moved = ({ pixels }, indexOf) =>
    pictureOf(size, size, (x, y) => pixels.subarray(4 * indexOf(x, y), 4 * indexOf(x, y) + 3));
  const flipped = (each) => moved(each, (x, y) => y * size + size - 1 - x);
  const transposed = (each) => moved(each, (x, y) => x * size + y);
  const two = [pattern(size, size), flipped(pattern(size, size))];
  const four = [...two, ...two.map((each) => transposed(flipped(transposed(each))))];
  const eight = [...four, ...four.map(transposed)];
  const predict = async (pictures, views) => {
    const classifier = await Classifier.load(device, whole, { views });
    return classifier.predict(pictures).finally(() => classifier.dispose());
  };

  const alone = await predict(eight);
  for (const views of [2, 4, 8]) {
    const [averaged] = await predict(eight, views);
    for (const part of ["features", "probabilities"]) {
      const meanAt = (_, at) => alone.slice(0, views).reduce((sum, each) => sum + each[part][at], 0) / views;
      expectClose(averaged[part], alone[0][part].map(meanAt), 1e-5, `${part} of ${views} views`);
    }
  }
  assert.ok(alone[0].features.some((value, at) => Math.abs(value - alone[1].features[at]) > 1e-3));
  assert.match(await failureOf(() => predict(two, 9)), /‹views›: .*8/);
});

test("a canvas's pixels are taken, and the model's temperature is applied", async ({ device }) => {
  const [{ imageSize, probabilities }] = expected;
  const classifier = await Classifier.load(device, { ...resized(imageSize), decision: { temperature: 2 } });
  const [prediction] = await classifier.predict([
    { ...picture, pixels: new Uint8ClampedArray(picture.pixels) },
  ]);
  const roots = probabilities.map(Math.sqrt);
  const total = roots.reduce((sum, root) => sum + root);
  expectClose(
    prediction.probabilities,
    roots.map((root) => root / total),
    1e-4,
  );
  classifier.dispose();
});

test("a program's mistakes are InputErrors that name the cause", async ({ device }) => {
  const classifier = await Classifier.load(device, model);
  const loading = (changes) => Classifier.load(device, { ...model, ...changes });
  const predicting = (pixels, width = 2) => classifier.predict([picture, { width, height: 2, pixels }]);
  const mistakes = [
    [() => predicting(new Uint8Array(12)), /Picture 1 has 12 bytes.*RGBA take 16/],
    [() => predicting(new Uint8Array(0)), /has 0 bytes/],
    [() => predicting(new Uint8Array(0), 0), /needs a width/],
    [() => predicting(new Float32Array(16)), /Uint8Array/],
    [() => classifier.predict(picture), /an array/],
    [() => Classifier.load(model), /device/],
    [() => Classifier.load(device, folder), /as readModel gives/],
    [() => loading({ classes: ["only"] }), /head.weight has shape/],
    [() => loading({ weights: new Map() }), /has no tensor/],
    [() => loading({ architecture: { family: "rnn" } }), /family must be/],
    [() => loading({ architecture: { family: "cnn", name: "lenet", imageSize: 32 } }), /no backbone "lenet"/],
    [() => loading(resized(undefined)), /whole numbers/],
    [() => loading({ preprocessing: { ...model.preprocessing, std: [0, 0, 0] } }), /positive stds/],
  ];
  for (const [mistake, message] of mistakes) {
    const error = await mistake().catch((error) => error);
    assert.ok(error instanceof InputError && message.test(error.message), `${message}: ${error}`);
  }
  classifier.dispose();
});

test.run();
