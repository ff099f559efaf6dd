import momentsKernel from "#kernels/image/column_moments.wgsl";
import standardiseKernel from "#kernels/image/standardise_images.wgsl";
import { Tensor } from "../../autograd/tensor.js";
import { LEAST_DEVIATION, type Standard } from "../../models/stored.js";
import type { FeedOutput } from "./augmentation-stage.js";

/** Brings each channel of each image to the standard. `source` holds the images as RGBA bytes. */
export function standardiseImages(source: Tensor, output: FeedOutput, { mean, std }: Standard): void {
  const { images, levels, normalisation } = output;
  const [batch, size] = images.shape;
  const [{ device }, columns] = [images, batch * size];
  const moments = Tensor.empty(device, [columns, 8]);
  device.launch(momentsKernel, { bind: { source, moments }, params: { columns, size }, threads: columns });
  device.launch(standardiseKernel, {
    bind: { source, moments, images, levels },
    params: {
      columns,
      size,
      wanted_mean: mean,
      wanted_std: std,
      least_std: LEAST_DEVIATION,
      ...normalisation,
    },
    constants: { KEEP_LEVELS: levels !== undefined },
    threads: columns,
  });
}
