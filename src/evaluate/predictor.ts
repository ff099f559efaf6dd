import { Tensor } from "../autograd/tensor.js";
import { wholePicture } from "../data/augment/crops.js";
import type { Picture } from "../data/dataset.js";
import { createFeed, type Feed, type Input, type InputOptions } from "../data/augment/feeds.js";
import type { FeedOptions } from "../data/augment/image-feed.js";
import { ORIENTATIONS } from "../data/augment/jitter.js";
import { option } from "../errors.js";
import { ProgramCache } from "../gpu/program-cache.js";
import { withEarlyFeatures } from "../models/early-features.js";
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
  /** @internal A vector from each of a few earlier layers, for the picture as it was given. */
  earlyFeatures?: number[][];
  /** @internal How far it lies from the model's training images, where 1 is the cut-off. */
  outOfDistribution?: number;
}

/** How many flips and turns of each picture a prediction is averaged over. */
export const MOST_VIEWS: number = ORIENTATIONS.length;

/** The most pictures that run at once. */
export const PREDICTION_BATCH: number = 32;

export type Predicting = Pick<Predictor, "predict">;

/** Runs a network forward, with whatever its weights are at the time. */
export class Predictor {
  private readonly programs: ProgramCache<
    [images: number],
    { feed: Feed; results: Tensor[]; layers: number }
  >;
  /** Lowered once a batch has not fitted, so that a stream of calls does not try it again each time. */
  private mostAtOnce = PREDICTION_BATCH;
  /** The largest batch that is known to fit. */
  private fitted = 0;

  constructor(
    network: Network,
    input: (Preprocessing & Pick<FeedOptions, "augmentations" | "resident">) | InputOptions,
    hasHead: boolean,
    private readonly views: number = 1,
    givesEarlyFeatures: boolean = false,
  ) {
    const { device } = network.parameters;
    const { imageSize } = network.architecture;
    this.programs = new ProgramCache(device, (count) => {
      const feed = createFeed(device, count, { imageSize, largestPicture: imageSize ** 2, ...input });
      const { features, early } = givesEarlyFeatures
        ? withEarlyFeatures(network, feed.images)
        : { features: network.features(feed.images), early: [] };
      const probabilities = hasHead ? [network.probabilities(network.logits(features))] : [];
      const results = [features, ...early, ...probabilities].map((result) => result.keep());
      return { feed, results, layers: early.length };
    });
  }

  /** `inputOf` gives each item's evaluation view, or whatever else the feed was made for. */
  async predict<Item>(
    items: Item[],
    inputOf: (item: Item) => Picture | Input | Promise<Picture | Input>,
    onProgress?: (done: number, total: number) => void,
  ): Promise<Prediction[]> {
    if (items.length === 0) return [];
    const batch = await this.fit(Math.min(this.mostAtOnce, items.length));
    const predictions: Prediction[] = [];
    const finish = async (views: Promise<Prediction[][]> | undefined): Promise<void> => {
      if (!views) return;
      const seen = await views;
      predictions.push(
        ...(seen.length === 1 ? seen[0] : seen[0].map((_, at) => meanOf(seen.map((view) => view[at])))),
      );
      onProgress?.(predictions.length, items.length);
    };

    // While the GPU runs one batch, the next is fetched, uploaded and queued behind it.
    let previous: Promise<Prediction[][]> | undefined;
    for (let start = 0; start < items.length; start += batch) {
      const inputs = await Promise.all(items.slice(start, start + batch).map(async (item) => inputOf(item)));
      const views = ORIENTATIONS.slice(0, this.views).map((orientation) =>
        this.run(
          inputs.map((input) => ("pixels" in input ? { ...wholePicture(input), ...orientation } : input)),
        ),
      );
      const next = Promise.all(views);
      // Its failure surfaces when it is awaited, unless an earlier one comes first.
      next.catch(() => {});
      await finish(previous);
      previous = next;
    }
    await finish(previous);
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

  /** How many of this many inputs can run at once. */
  private async fit(wanted: number): Promise<number> {
    if (wanted <= this.fitted) return wanted;
    this.fitted = await this.programs.largestMicroBatch(wanted, (images) => [images]);
    if (this.fitted < wanted) this.mostAtOnce = this.fitted;
    return this.fitted;
  }

  private async run(inputs: Input[]): Promise<Prediction[]> {
    const program = this.programs.get(inputs.length);
    program.outputs.feed.write(inputs);
    program.run();
    const [features, ...others] = await Tensor.readAll(program.outputs.results);
    const early = others.splice(0, program.outputs.layers);
    const [probabilities = []] = others;
    const row = (values: Float32Array | number[], index: number): number[] => {
      const length = values.length / inputs.length;
      return Array.from(values.slice(index * length, (index + 1) * length));
    };
    return inputs.map((_, index) => ({
      features: row(features, index),
      probabilities: row(probabilities, index),
      ...(early.length > 0 && { earlyFeatures: early.map((values) => row(values, index)) }),
    }));
  }
}

function meanOf(views: Prediction[]): Prediction {
  const averaged = (part: "features" | "probabilities"): number[] =>
    views[0][part].map((_, at) => mean(views.map((view) => view[part][at])));
  return {
    features: averaged("features"),
    probabilities: averaged("probabilities"),
    unturnedFeatures: views[0].features,
    ...(views[0].earlyFeatures && { earlyFeatures: views[0].earlyFeatures }),
  };
}
