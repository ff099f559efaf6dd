import type { GroupedCase } from "../../evaluate/cases.js";
import { Classifier, predictCases, type Subset } from "../../evaluate/classifier.js";
import type { Device } from "../../gpu/device.js";
import type { StoredModel } from "../../models/stored.js";

/** Leaves nothing of the model on the device, which may be the caller's. */
export async function withClassifier<T>(
  device: Device,
  model: StoredModel,
  work: (classifier: Classifier) => Promise<T>,
): Promise<T> {
  const classifier = await Classifier.load(device, model);
  return work(classifier).finally(() => classifier.dispose());
}

/** A model's probabilities for labelled samples, in the order of the model's classes. */
export function scoreSamples(
  device: Device,
  model: StoredModel,
  subset: Subset,
  onProgress: (done: number, total: number) => void,
): Promise<GroupedCase[]> {
  return withClassifier(device, model, (classifier) => predictCases(classifier, subset, onProgress));
}
