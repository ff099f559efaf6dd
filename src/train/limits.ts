// A model that is too large to save or to read back is refused before it trains.
import { product } from "../autograd/tensor.js";
import { InputError, option } from "../errors.js";
import { modelShapes } from "../models/layout.js";
import type { Design } from "./design.js";
import { frozenTest } from "./freezing.js";

/** As f32, just under the 2 GiB that a model's file may have. */
const MOST_WEIGHTS = 500e6;
/** Just under the 4 GiB that a buffer may have on Node 20. */
const MOST_CHECKPOINT_BYTES = 4.2e9;

export function checkModelSize(design: Design, classCount: number): void {
  const { architecture, recipe } = design;
  const isFrozen = frozenTest(design);
  let [weights, trained] = [0, 0];
  for (const [name, shape] of modelShapes(architecture, classCount)) {
    weights += product(shape);
    if (!isFrozen(name)) trained += product(shape);
  }
  if (weights > MOST_WEIGHTS) {
    throw new InputError(
      `The model has ${Math.ceil(weights / 1e6)} million weights, over the limit of ${MOST_WEIGHTS / 1e6} million. Use a smaller one.`,
    );
  }
  const bytes = 4 * (weights + trained * (recipe.optimizer === "sgd" ? 1 : 2));
  if (bytes > MOST_CHECKPOINT_BYTES) {
    throw new InputError(
      `A checkpoint would take ${(bytes / 1e9).toFixed(1)} GB, over the limit of ${MOST_CHECKPOINT_BYTES / 1e9} GB. Use ${option("freeze")}, or a smaller model.`,
    );
  }
}
