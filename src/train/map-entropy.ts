// How flat the maps that a local loss aligns are. Two flat maps agree whatever the images show.
import type { Tensor } from "../autograd/tensor.js";
import { wholePicture } from "../data/augment/crops.js";
import { createFeed, type Feed } from "../data/augment/feeds.js";
import type { Sample } from "../data/dataset.js";
import { mean } from "../evaluate/cases.js";
import { ProgramCache } from "../gpu/program-cache.js";
import type { Network } from "../models/network.js";
import { Random } from "../random.js";
import { objectiveOf } from "./objectives/index.js";
import type { Plan } from "./plan.js";

const IMAGES = 8;

/** From here on, a map is as good as flat. At 196 patches, it then spreads over 176 or more. */
export const FLAT_ENTROPY = 0.98;

/** Measures the maps of the same few training images, under the network's weights as they are at the time. */
export class MapEntropy {
  private readonly programs: ProgramCache<[images: number], { feed: Feed; maps: Tensor }>;
  private readonly samples: Sample[];

  private constructor(
    network: Network,
    private readonly plan: Plan,
  ) {
    const { recipe, splits, preprocessing } = plan;
    const [{ device }, { imageSize }] = [network.parameters, recipe];
    this.samples = new Random("maps", recipe.seed).shuffled(splits.train).slice(0, IMAGES);
    this.programs = new ProgramCache(device, (images) => {
      const feed = createFeed(device, images, {
        ...preprocessing,
        imageSize,
        largestPicture: imageSize ** 2,
      });
      return { feed, maps: objectiveOf(recipe).maps!(network, feed.images, recipe).keep() };
    });
  }

  /** Undefined if the plan's objective has no maps. */
  static of(network: Network, plan: Plan): MapEntropy | undefined {
    return objectiveOf(plan.recipe).maps && new MapEntropy(network, plan);
  }

  /** Their mean, as a share of a flat map's. `atOnce` is a number of images that is known to fit the device. */
  async measure(atOnce: number): Promise<number> {
    const entropies: number[] = [];
    for (let start = 0; start < this.samples.length; start += atOnce) {
      const pictures = await Promise.all(
        this.samples
          .slice(start, start + atOnce)
          .map((sample) => this.plan.dataset.picture(sample, "image", "evaluation")),
      );
      const program = this.programs.get(pictures.length);
      const { feed, maps } = program.outputs;
      feed.write(pictures.map(wholePicture));
      program.run();
      const values = await maps.read();
      entropies.push(
        ...pictures.map((_, row) =>
          relativeEntropy(values.subarray(row * maps.columns, (row + 1) * maps.columns)),
        ),
      );
    }
    return mean(entropies);
  }

  dispose(): void {
    this.programs.dispose();
  }
}

function relativeEntropy(map: Float32Array): number {
  if (map.length === 1) return 1;
  return (
    map.reduce((sum, share) => (share > 0 ? sum - share * Math.log(share) : sum), 0) / Math.log(map.length)
  );
}
