import { Tensor } from "../autograd/tensor.js";
import { wholePicture } from "../data/augment/crops.js";
import type { Picture } from "../data/dataset.js";
import { createFeed, type Feed, type Input, type InputOptions } from "../data/augment/feeds.js";
import { ORIENTATIONS } from "../data/augment/jitter.js";
import { option } from "../errors.js";
import { ProgramCache } from "../gpu/program-cache.js";
import type { Network } from "../models/network.js";
import type { Preprocessing } from "../models/stored.js";
import { mean } from "./cases.js";

export interface Prediction {
  /** What the head reads: for most ViTs, the class token after the final norm. */
  features: number[];
  /** In the order of the model's classes. Empty if it has no head. */
  probabilities: number[];
  /** @internal Where several views were averaged, the features of the picture as it was given. */
  unturnedFeatures?: number[];
}

/** How many flips and turns of each picture a prediction is averaged over. */
export const MOST_VIEWS: number = ORIENTATIONS.length;

const BATCH = 32;

/** Runs a network forward, with whatever its weights are at the time. */
export class Predictor {
  private readonly programs: ProgramCache<[images: number], { feed: Feed; results: Tensor[] }>;
  /** Lowered once a batch has not fitted, so that a stream of calls does not try it again each time. */
  private mostAtOnce = BATCH;

  constructor(
    network: Network,
    input: Preprocessing | InputOptions,
    hasHead: boolean,
    private readonly views: number = 1,
  ) {
    const { device } = network.parameters;
    const { imageSize } = network.architecture;
    this.programs = new ProgramCache(device, (count) => {
      const feed = createFeed(device, count, { imageSize, largestPicture: imageSize ** 2, ...input });
      const features = network.features(feed.images).keep();
      const probabilities = hasHead ? [network.probabilities(network.logits(features)).keep()] : [];
      return { feed, results: [features, ...probabilities] };
    });
  }

  /** `inputOf` gives each item's evaluation view, or whatever else the feed was made for. */
  async predict<Item>(
    items: Item[],
    inputOf: (item: Item) => Picture | Input | Promise<Picture | Input>,
    onProgress?: (done: number, total: number) => void,
  ): Promise<Prediction[]> {
    if (items.length === 0) return [];
    const wanted = Math.min(this.mostAtOnce, items.length);
    const batch = await this.programs.largestMicroBatch(wanted, (images) => [images]);
    if (batch < wanted) this.mostAtOnce = batch;
    const predictions: Prediction[] = [];
    for (let start = 0; start < items.length; start += batch) {
      const inputs = await Promise.all(items.slice(start, start + batch).map(async (item) => inputOf(item)));
      const seen: Prediction[][] = [];
      for (const orientation of ORIENTATIONS.slice(0, this.views)) {
        const oriented = (picture: Picture): Input => ({ ...wholePicture(picture), ...orientation });
        seen.push(await this.run(inputs.map((input) => ("pixels" in input ? oriented(input) : input))));
      }
      predictions.push(...inputs.map((_, index) => meanOf(seen.map((view) => view[index]))));
      onProgress?.(predictions.length, items.length);
    }
    if (!predictions.every(({ features }) => features.every(Number.isFinite))) {
      throw new Error(
        `The model's output is not finite. If it ran in mixed precision, use ${option("precision", "f32")}.`,
      );
    }
    return predictions;
  }

  dispose(): void {
    this.programs.dispose();
  }

  private async run(inputs: Input[]): Promise<Prediction[]> {
    const program = this.programs.get(inputs.length);
    program.outputs.feed.write(inputs);
    program.run();
    const [features, probabilities = []] = await Tensor.readAll(program.outputs.results);
    const row = (values: Float32Array | number[], index: number): number[] => {
      const length = values.length / inputs.length;
      return [...values.slice(index * length, (index + 1) * length)];
    };
    return inputs.map((_, index) => ({
      features: row(features, index),
      probabilities: row(probabilities, index),
    }));
  }
}

function meanOf(views: Prediction[]): Prediction {
  const averaged = (part: "features" | "probabilities"): number[] =>
    views[0][part].map((_, at) => mean(views.map((view) => view[part][at])));
  return {
    features: averaged("features"),
    probabilities: averaged("probabilities"),
    ...(views.length > 1 && { unturnedFeatures: views[0].features }),
  };
}
