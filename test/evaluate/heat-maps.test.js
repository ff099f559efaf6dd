// Attention maps and Grad-CAM against PyTorch's, from test/reference/heat_maps.py.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as assert from "uvu/assert";
import { evaluationView } from "#dist/data/views.js";
import { framingOf } from "#dist/evaluate/classifier.js";
import { Explainer } from "#dist/evaluate/heat-maps.js";
import { decodeImage, readModel } from "#dist/node/index.js";
import { FIXTURES, readJson } from "../support/command.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose } from "../support/expect.js";

const { vit } = readJson(join(FIXTURES, "heat-maps.json"));
const model = await readModel(join(FIXTURES, "paired-vit/init"));
const views = await Promise.all(
  vit.probabilities.map(async (_, index) => {
    const bytes = readFileSync(join(FIXTURES, `paired-vit/images/image-${index}.png`));
    return evaluationView(await decodeImage(bytes), framingOf(model));
  }),
);

// As shares of the largest value.
const TOLERANCES = { f32: 1e-4, mixed: 2e-2 };

for (const [precision, tolerance] of Object.entries(TOLERANCES)) {
  const test = deviceSuite(`heat maps in ${precision}`, { precision });
  const expectMaps = (maps, expected, what) => {
    const values = expected.flat();
    assert.ok(Math.max(...values) > 0);
    expectClose(
      maps.flatMap((map) => [...map.values]),
      values,
      tolerance * Math.max(...values),
      what,
    );
  };

  test("a ViT's maps are PyTorch's, for the predicted class and for each chosen one", async ({ device }) => {
    const explainer = await Explainer.load(device, model);
    const explanations = await explainer.explain(views);
    const [attention, gradCam] = [0, 1].map((layer) => explanations.map(({ maps }) => maps[layer]));
    assert.equal([attention[0].method, gradCam[0].method], ["attention", "grad-cam"]);
    expectClose(
      explanations.flatMap(({ probabilities }) => probabilities),
      vit.probabilities.flat(),
      tolerance,
    );
    expectMaps(attention, vit.attention, "attention");
    const predicted = vit.probabilities.map(
      (row, image) => vit.gradCam[row.indexOf(Math.max(...row))][image],
    );
    expectMaps(gradCam, predicted, "the predicted class");

    for (const [classIndex, expected] of vit.gradCam.entries()) {
      const chosen = (await explainer.explain(views, classIndex)).map(({ maps }) => maps[1]);
      expectMaps(chosen, expected, `class ${classIndex}`);
    }
    explainer.dispose();
  });

  test.run();
}
