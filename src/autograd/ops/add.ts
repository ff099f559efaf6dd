import { expectShape } from "../shapes.js";
import { differentiate } from "../tape.js";
import { copyInto, type Tensor } from "../tensor.js";

/** The sum of tensors of one shape, in the first one's type. */
export function add(first: Tensor, ...others: Tensor[]): Tensor {
  for (const other of others) expectShape("add", "each term", other, first.shape);
  const y = first.copy();
  for (const other of others) copyInto(y, other, { accumulate: true });

  return differentiate(y, [first, ...others], (dy, gradients) => {
    for (const other of others) if (gradients.wants(other)) gradients.add(other, dy.copy());
    gradients.add(first, dy);
  });
}
