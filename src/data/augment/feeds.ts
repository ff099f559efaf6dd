import { Tensor } from "../../autograd/tensor.js";
import type { Device } from "../../gpu/device.js";
import { joinValues } from "../../nn/weights.js";
import type { Crop } from "./crops.js";
import { ImageFeed, type FeedOptions } from "./image-feed.js";

/** An image, or what frozen backbones have already made of one. */
export type Input = Crop | Float32Array;
export type InputOptions = FeedOptions | { pooledWidth: number };

/** The start of a program. It takes the kind of input that its options describe. */
export interface Feed {
  readonly images: Tensor;
  write(inputs: Input[]): void;
}

export function createFeed(device: Device, count: number, options: InputOptions): Feed {
  if (!("pooledWidth" in options)) return new ImageFeed(device, count, options);
  const images = Tensor.zeros(device, [count, options.pooledWidth]);
  const write = (rows: Float32Array[]): void => images.write(joinValues(rows));
  return { images, write };
}
