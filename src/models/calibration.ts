// What turns a model's logits into probabilities that mean what they say.
import type { Decision, StoredModel } from "./stored.js";

export type Calibration = Pick<Decision, "temperature" | "classWeights">;

/** In the order of the classes. Nothing for a model whose loss did not weigh them. */
export function weightsOfClasses({
  classes,
  decision,
}: Pick<StoredModel, "classes"> & { decision?: Partial<Calibration> }): number[] | undefined {
  const weights = decision?.classWeights;
  return weights && classes.map((name) => weights[name] ?? 1);
}

/** What is added to each logit after the temperature. A loss that weighs a class raises its odds by that weight. */
export function priorOffsets(model: Pick<StoredModel, "classes" | "decision">): number[] | undefined {
  return weightsOfClasses(model)?.map((weight) => -Math.log(weight));
}
