// Compares heat maps with PyTorch's, from test/reference/heat_maps.py.
import { join } from "node:path";
import * as assert from "uvu/assert";
import { Explainer } from "#dist/evaluate/heat-maps.js";
import { Random } from "#dist/random.js";
import { FIXTURES, readJson } from "../support/command.js";
import { expectClose } from "../support/expect.js";

export const REFERENCE = readJson(join(FIXTURES, "heat-maps.json"));

/** As shares of the largest value. */
export const TOLERANCES = { f32: 1e-4, mixed: 2e-2 };

/** The images of seeded bytes that the reference scripts draw. */
export function seededViews(count, size) {
  const random = new Random("bytes");
  return Array.from({ length: count }, () => {
    const levels = new Float32Array(4 * size ** 2).map(() => 128 + 127 * random.uniform(-1, 1));
    return { width: size, height: size, pixels: Uint8Array.from(levels) };
  });
}

/** Checks every map, for the predicted class and for each chosen one, and gives the first image's. */
export async function expectPyTorchMaps(device, model, views, { probabilities, attention, gradCams }) {
  const tolerance = TOLERANCES[device.tuning.precision];
  const explainer = await Explainer.load(device, model);
  const predicted = probabilities.map((row) => row.indexOf(Math.max(...row)));
  let explanations;
  for (const chosen of [...model.classes.keys(), undefined]) {
    explanations = await explainer.explain(views, chosen);
    const expected = gradCams.map((byClass) => views.map((_, at) => byClass[chosen ?? predicted[at]][at]));
    const layers = [
      ...(attention ? [[attention, attention]] : []),
      ...expected.map((maps, at) => [maps, gradCams[at]]),
    ];
    assert.is(explanations[0].maps.length, layers.length);
    for (const [layer, [maps, all]] of layers.entries()) {
      const largest = Math.max(...all.flat(2));
      assert.ok(largest > 0);
      const values = explanations.flatMap((explanation) => [...explanation.maps[layer].values]);
      expectClose(values, maps.flat(), tolerance * largest, `map ${layer} for class ${chosen}`);
    }
  }
  expectClose(
    explanations.flatMap((explanation) => explanation.probabilities),
    probabilities.flat(),
    tolerance,
  );
  explainer.dispose();
  return explanations[0].maps;
}
