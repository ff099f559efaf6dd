import repackKernel from "#kernels/tensor/repack.wgsl";
import { InputError } from "../../errors.js";
import { expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import { formatShape, product, type Shape, type Tensor } from "../tensor.js";

/** The same values under another shape. It costs a copy only where that moves the rows' padding. */
export function reshape(x: Tensor, shape: Shape): Tensor {
  expectTensor("reshape", "its input", x);
  if (product(shape) !== product(x.shape)) {
    throw new InputError(`reshape: ${formatShape(x.shape)} cannot become ${formatShape(shape)}.`);
  }
  return differentiate(rearranged(x, shape), [x], (dy, gradients) =>
    gradients.add(x, rearranged(dy, x.shape)),
  );
}

function rearranged(x: Tensor, shape: Shape): Tensor {
  const columns = shape.at(-1)!;
  if (columns === x.columns || (columns % 4 === 0 && x.columns % 4 === 0)) return x.view(shape);
  const y = x.like({ shape });
  const count = y.rows * y.quads;
  const params = { count, x_columns: x.columns, y_columns: columns };
  x.device.launch(repackKernel, { bind: { x, y }, params, threads: count });
  return y;
}
