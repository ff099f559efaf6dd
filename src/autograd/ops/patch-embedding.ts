import { expectLayer, expectTensor } from "../shapes.js";
import type { Tensor } from "../tensor.js";
import { convolution } from "./convolution.js";
import type { Affine } from "./linear.js";
import { reshape } from "./reshape.js";

/**
 * A convolution whose stride is its size: images [images, height, width, channels] and a weight
 * [outputs, size, size, channels] give [images, patches, outputs]. Pixels past the last patch are unused.
 */
export function patchEmbedding(images: Tensor, layer: Affine): Tensor {
  expectTensor("patchEmbedding", "its input", images);
  expectLayer("patchEmbedding", layer);
  const [, height, width] = layer.weight.shape;
  const patches = convolution(images, layer, { stride: [height, width] });
  const [count, down, across, outputs] = patches.shape;
  return reshape(patches, [count, down * across, outputs]);
}
