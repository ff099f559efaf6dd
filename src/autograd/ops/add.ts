import kernel from "#kernels/tensor/add.wgsl";
import { inParts } from "../parts.js";
import { expectShape, expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

/** The sum of tensors of one shape, in the first one's type. */
export function add(first: Tensor, ...others: Tensor[]): Tensor {
  expectTensor("add", "its input", first);
  for (const other of others) expectShape("add", "each term", other, first.shape);
  const y =
    others.length > 0 ? sumOf(first, ...others) : first.immutable ? first.view(first.shape) : first.copy();

  return differentiate(y, [first, ...others], (dy, gradients) => {
    if (others.length > 0) gradients.protect(dy);
    for (const term of [first, ...others]) gradients.add(term, dy);
  });
}

/** A dispatch takes four terms. */
function sumOf(...terms: Tensor[]): Tensor {
  const [first, second, third, fourth, ...rest] = terms;
  const y = first.like();
  inParts({ first, second, third, fourth, y }, (bind) => {
    const count = bind.y.rows * y.quads;
    const constants = { TERMS: Math.min(terms.length, 4) };
    y.device.launch(kernel, { bind, params: { count }, constants, threads: count });
  });
  return rest.length > 0 ? sumOf(y, ...rest) : y;
}
