// Small models in each layout, from file and picture to output, against timm and Transformers.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Classifier } from "#dist/index.js";
import { decodeImage, readModel } from "#dist/node/index.js";
import { FIXTURES, readJson } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose } from "../support/expect.js";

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

test.run();
