// How flat the maps that a local loss aligns are. Two flat maps agree whatever the images show.
import { wholePicture } from "../data/augment/crops.js";
import { createFeed } from "../data/augment/feeds.js";
import { mean } from "../evaluate/cases.js";
import type { Network } from "../models/network.js";
import { Random } from "../random.js";
import { objectiveOf } from "./objectives/index.js";
import type { Plan } from "./plan.js";

const IMAGES = 8;

/** From here on, a map is as good as flat. At 196 patches, it then spreads over 176 or more. */
export const FLAT_ENTROPY = 0.98;

/** The mean over the same few training images, as a share of a flat map's. Undefined if there are no maps. */
export async function mapEntropy(network: Network, plan: Plan): Promise<number | undefined> {
  const { recipe, dataset, splits, preprocessing } = plan;
  const { maps } = objectiveOf(recipe);
  if (!maps) return undefined;
  const [{ device }, { imageSize }] = [network.parameters, recipe];
  // One image at a time fits wherever training did.
  const program = device.compile(() => {
    const feed = createFeed(device, 1, { ...preprocessing, imageSize, largestPicture: imageSize ** 2 });
    return { feed, map: maps(network, feed.images, recipe).keep() };
  });
  try {
    const entropies: number[] = [];
    for (const sample of new Random("maps", recipe.seed).shuffled(splits.train).slice(0, IMAGES)) {
      program.outputs.feed.write([wholePicture(await dataset.picture(sample, "image", "evaluation"))]);
      program.run();
      entropies.push(relativeEntropy(await program.outputs.map.read()));
    }
    return mean(entropies);
  } finally {
    program.dispose();
  }
}

function relativeEntropy(map: Float32Array): number {
  if (map.length === 1) return 1;
  return (
    map.reduce((sum, share) => (share > 0 ? sum - share * Math.log(share) : sum), 0) / Math.log(map.length)
  );
}
