import { gemm, matrixOf, transposed, type Matrix } from "../gemm.js";
import { expectAxes, expectShape } from "../shapes.js";
import { differentiate } from "../tape.js";
import { copyInto, type Tensor } from "../tensor.js";
import { layerBackward, weightMatrix, type Affine } from "./linear.js";

/**
 * A convolution whose stride is its size: images [images, height, width, channels] and a weight
 * [outputs, size, size, channels] give [images, patches, outputs]. Pixels past the last patch are unused.
 */
export function patchEmbedding(images: Tensor, layer: Affine): Tensor {
  const { weight, bias } = layer;
  expectAxes("patchEmbedding", "the images", images, ["images", "height", "width", "channels"]);
  const [count, height, width, channels] = images.shape;
  const [outputs, patchSize] = weight.shape;
  expectShape("patchEmbedding", "the weight", weight, [outputs, patchSize, patchSize, channels]);
  expectShape("patchEmbedding", "the bias", bias, [outputs]);

  const patches = Math.floor(height / patchSize) * Math.floor(width / patchSize);
  const y = images.like({ shape: [count, patches, outputs] });
  const filters = weightMatrix(weight);
  const patchesOf = (tensor: Tensor): Matrix => ({ tensor, rows: y.rows, quads: filters.quads, patchSize });
  gemm({ label: "patch embedding", a: patchesOf(images), b: transposed(filters), c: matrixOf(y), bias });

  return differentiate(y, [images, weight, bias], (dy, gradients) => {
    layerBackward(gradients, layer, dy, { b: patchesOf(images) });
    if (gradients.wants(images)) {
      // Starts from zeros, for the unused pixels.
      const dImages = copyInto(images.like(), images, { along: { axis: 0, start: count, step: 0 } });
      gemm({ label: "input gradient", a: matrixOf(dy), b: filters, c: patchesOf(dImages) });
      gradients.add(images, dImages);
    }
  });
}
