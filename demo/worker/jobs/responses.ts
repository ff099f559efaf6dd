// The response maps that the local loss aligns, for a few pairs, as training changes them.
import { wholePicture } from "../../../src/data/augment/crops.js";
import type { Picture } from "../../../src/data/dataset.js";
import { ImageFeed } from "../../../src/data/augment/image-feed.js";
import { extentOf } from "../../../src/evaluate/heat-maps.js";
import type { Device } from "../../../src/gpu/device.js";
import { Parameters } from "../../../src/nn/parameters.js";
import type { Weights } from "../../../src/models/stored.js";
import { createNetwork } from "../../../src/models/network.js";
import { startingModel } from "../../../src/train/design.js";
import { objectiveOf } from "../../../src/train/objectives/index.js";
import type { Plan } from "../../../src/train/plan.js";

export interface Responses {
  epoch: number;
  /** The network's views, each `image` followed by its `paired`, and a map for each. */
  views: Picture[];
  maps: Float32Array[];
  /** The share of a view's side that its map covers. */
  extent: number;
}

const PAIRS_SHOWN = 3;

/** Gives a way to show the maps under some weights, or the starting ones. Nothing, if the run has no maps. */
export async function watchResponses(
  device: Device,
  plan: Plan,
  show: (responses: Responses) => void,
): Promise<((epoch: number, weights?: Weights) => Promise<void>) | undefined> {
  const { recipe, dataset, splits, architecture, preprocessing } = plan;
  const { maps: mapsOf } = objectiveOf(recipe);
  if (!mapsOf) return undefined;
  const samples = [...splits.validation, ...splits.train]
    .filter(({ paired }) => paired)
    .slice(0, PAIRS_SHOWN);
  const views = await Promise.all(
    samples.flatMap((sample) =>
      (["image", "paired"] as const).map((modality) => dataset.picture(sample, modality, "evaluation")),
    ),
  );

  const { imageSize } = architecture;
  const start = await startingModel(device, plan, dataset.classes);
  const parameters = new Parameters(device, start.weights, { frozen: () => true });
  const program = device.compile(() => {
    const options = { ...preprocessing, imageSize, largestPicture: imageSize ** 2 };
    const feed = new ImageFeed(device, views.length, options);
    return {
      feed,
      maps: mapsOf(createNetwork(architecture, parameters), feed.images, recipe).keep(),
    };
  });
  const { feed, maps } = program.outputs;
  feed.write(views.map(wholePicture));

  return async (epoch, weights) => {
    if (weights) parameters.write(weights);
    program.run();
    const values = await maps.read();
    const rows = views.map((_, row) => values.slice(row * maps.columns, (row + 1) * maps.columns));
    show({ epoch, views, maps: rows, extent: extentOf(architecture) });
  };
}
