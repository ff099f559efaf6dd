import { wholePicture, type Crop } from "../data/augment/crops.js";
import type { Picture } from "../data/dataset.js";
import { ImageFeed } from "../data/augment/image-feed.js";
import type { Device } from "../gpu/device.js";
import { exampleCount, exampleOf, feedOptionsOf } from "./examples.js";
import type { Plan } from "./plan.js";

const EPOCHS_SHOWN = 3;
const MOST_ROWS = 24;

/**
 * What the network will see, out of the kernel that feeds it. A row is a training sample, class by class:
 * its evaluation view, then its crops in the first epochs or its copies, each beside its pair's.
 */
export async function previewRows(device: Device, plan: Plan): Promise<Picture[][]> {
  const { dataset, splits, recipe } = plan;
  const perClass = Math.max(1, Math.floor(MOST_ROWS / Math.max(dataset.classes.length, 3)));
  const indices = dataset.classes.slice(0, MOST_ROWS).flatMap((label) => {
    const members = [...splits.train.keys()].filter((index) => splits.train[index].label === label);
    const stride = Math.ceil(members.length / perClass);
    return members.filter((_, rank) => rank % stride === 0);
  });

  const rows: Picture[][] = [];
  for (const index of indices) {
    const crops = [wholePicture(await dataset.picture(splits.train[index], recipe.modality, "evaluation"))];
    const shown = recipe.augment === "crop" ? EPOCHS_SHOWN : exampleCount(plan) / splits.train.length;
    for (let column = 0; column < shown; column++) {
      const [copy, epoch] = recipe.augment === "crop" ? [0, column] : [column, 0];
      const { image, paired } = await exampleOf(plan, index + copy * splits.train.length, epoch);
      crops.push(image, ...(paired ? [paired] : []));
    }
    rows.push(await render(device, plan, crops));
  }
  return rows;
}

async function render(device: Device, plan: Plan, crops: Crop[]): Promise<Picture[]> {
  const options = feedOptionsOf(plan);
  const { imageSize, mean, std } = options;
  const program = device.compile(() => {
    const feed = new ImageFeed(device, crops.length, options);
    return { feed, images: feed.images.keep() };
  });
  program.outputs.feed.write(crops);
  program.run();
  const values = await program.outputs.images.read().finally(() => program.dispose());

  return crops.map((_, index) => {
    const pixels = Uint8ClampedArray.from({ length: 4 * imageSize ** 2 }, (_, at) => {
      const [pixel, channel] = [index * imageSize ** 2 + (at >> 2), at % 4];
      return channel === 3 ? 255 : 255 * (values[3 * pixel + channel] * std[channel] + mean[channel]);
    });
    return { width: imageSize, height: imageSize, pixels: new Uint8Array(pixels.buffer) };
  });
}
