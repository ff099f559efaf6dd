// A convolution whose weight is larger than one binding, as VGG's first fully connected layer's often is.
import type { Sliding } from "../autograd/launchers/sliding.js";
import { concatenate, convolution, reshape, slice } from "../autograd/ops/index.js";
import type { Shape, Tensor } from "../autograd/tensor.js";

/** A weight that is held in several tensors, each with a run of its outputs. */
export interface Slabs {
  shape: Shape;
  slabs: Tensor[];
}

/** Each slab gives its own channels of the result. */
export function convolutionInSlabs(
  x: Tensor,
  { slabs }: Slabs,
  bias: Tensor | undefined,
  sliding: Sliding,
): Tensor {
  // A slice cannot be along the last axis.
  const column = bias && reshape(bias, [bias.columns, 1]);
  let end = 0;
  const parts = slabs.map((weight) => {
    const [start, outputs] = [end, weight.shape[0]];
    end += outputs;
    return convolution(
      x,
      { weight, bias: column && reshape(slice(column, 0, start, end), [outputs]) },
      sliding,
    );
  });
  return concatenate(parts);
}
