import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as assert from "uvu/assert";
import { evaluationView } from "#dist/data/images/views.js";
import { preprocessingOf } from "#dist/evaluate/classifier.js";
import { titleOf } from "#dist/evaluate/heat-maps.js";
import { decodeImage, readModel } from "#dist/node/index.js";
import { FIXTURES } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";
import { expectPyTorchMaps, REFERENCE, TOLERANCES } from "./heat-map-reference.js";

const model = await readModel(join(FIXTURES, "paired-vit/init"));
const views = await Promise.all(
  REFERENCE.vit.probabilities.map(async (_, index) => {
    const bytes = readFileSync(join(FIXTURES, `paired-vit/images/image-${index}.png`));
    return evaluationView(await decodeImage(bytes), preprocessingOf(model));
  }),
);

for (const precision of Object.keys(TOLERANCES)) {
  const test = deviceSuite(`heat maps in ${precision}`, { precision });
  test("a ViT's attention and Grad-CAM are PyTorch's", async ({ device }) => {
    const maps = await expectPyTorchMaps(device, model, views, REFERENCE.vit);
    assert.equal(maps.map(titleOf), ["Attention", "Grad-CAM"]);
  });
  test.run();
}
