import type { Dataset, Framing, Modality, Picture, Sample } from "../data/dataset.js";
import { classIndices } from "../data/labels.js";
import { evaluationView } from "../data/images/views.js";
import type { Device } from "../gpu/device.js";
import { createNetwork } from "../models/network.js";
import { Parameters } from "../nn/parameters.js";
import { resizeModel } from "../models/resize.js";
import type { StoredModel } from "../models/stored.js";
import type { GroupedCase } from "./cases.js";
import { computeMetrics, type Metrics } from "./metrics.js";
import { Predictor, type Prediction } from "./predictor.js";

export function framingOf({
  architecture,
  preprocessing,
}: Pick<StoredModel, "architecture" | "preprocessing">): Framing {
  return { ...preprocessing, imageSize: architecture.imageSize };
}

/** A stored model on a device, ready to predict. */
export class Classifier {
  readonly classes: string[];
  /** @internal */
  readonly predictor: Predictor;
  private readonly parameters: Parameters;
  private readonly framing: Framing;

  private constructor(device: Device, model: StoredModel) {
    this.classes = model.classes;
    this.framing = framingOf(model);
    this.parameters = new Parameters(device, model.weights, { frozen: () => true });
    const network = createNetwork(model.architecture, this.parameters);
    this.predictor = new Predictor(network, model.preprocessing, model.classes.length > 0);
  }

  static async load(device: Device, model: StoredModel): Promise<Classifier> {
    return new Classifier(device, await resizeModel(device, model, model.architecture.imageSize));
  }

  /** Takes pictures of any size, and resizes and crops them as the model expects. */
  predict(pictures: Picture[]): Promise<Prediction[]> {
    return this.predictor.predict(pictures, (picture) => evaluationView(picture, this.framing));
  }

  dispose(): void {
    this.predictor.dispose();
    this.parameters.dispose();
  }
}

/** Labelled samples, and which of their images to look at. */
export interface Subset {
  dataset: Dataset;
  samples: Sample[];
  modality: Modality;
}

type Model = { predictor: Predictor; classes: string[] };
type OnProgress = (done: number, total: number) => void;

/** The model's probabilities for each sample, beside its label and group. `assess` turns them into metrics. */
export async function predictCases(
  { predictor, classes }: Model,
  { dataset, samples, modality }: Subset,
  onProgress?: OnProgress,
): Promise<GroupedCase[]> {
  const labels = classIndices(
    samples.map(({ label }) => label),
    classes,
  );
  const predictions = await predictor.predict(
    samples,
    (sample) => dataset.picture(sample, modality, "evaluation"),
    onProgress,
  );
  return predictions.map(({ probabilities }, at) => ({
    label: labels[at],
    group: samples[at].group,
    probabilities,
  }));
}

/** Metrics without intervals, cheap enough for every epoch. */
export async function evaluate(model: Model, subset: Subset, onProgress?: OnProgress): Promise<Metrics> {
  return computeMetrics(await predictCases(model, subset, onProgress), model.classes);
}
