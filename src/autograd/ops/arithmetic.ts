// Arithmetic on tensors of one shape, value by value. Each result has the first tensor's type.
import kernel from "#kernels/tensor/multiply.wgsl";
import { InputError } from "../../errors.js";
import { inParts } from "../parts.js";
import { expectShape, expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import { copyInto, type Tensor } from "../tensor.js";
import { add } from "./add.js";

export function scale(x: Tensor, factor: number): Tensor {
  expectTensor("scale", "its input", x);
  if (!Number.isFinite(factor))
    throw new InputError(`scale: the factor must be a number, not ${String(factor)}.`);
  return differentiate(copyInto(x.like(), x, { scale: factor }), [x], (dy, gradients) => {
    const { into, accumulate } = gradients.target(x);
    copyInto(into, dy, { scale: factor, accumulate });
  });
}

export function subtract(a: Tensor, b: Tensor): Tensor {
  expectPair("subtract", a, b);
  return add(a, scale(b, -1));
}

export function multiply(a: Tensor, b: Tensor): Tensor {
  expectPair("multiply", a, b);
  return differentiate(launch(a, b), [a, b], (dy, gradients) => {
    if (gradients.wants(a)) gradients.add(a, launch(dy, b));
    if (gradients.wants(b)) gradients.add(b, launch(dy, a, { like: b }));
  });
}

export function divide(a: Tensor, b: Tensor): Tensor {
  expectPair("divide", a, b);
  const y = launch(a, b, { divide: true });
  return differentiate(y, [a, b], (dy, gradients) => {
    const dyOverB = launch(dy, b, { divide: true });
    if (gradients.wants(b)) gradients.add(b, launch(dyOverB, y, { scale: -1, like: b }));
    gradients.add(a, dyOverB);
  });
}

function expectPair(op: string, a: Tensor, b: Tensor): void {
  expectTensor(op, "its first input", a);
  expectTensor(op, "its second input", b);
  expectShape(op, "its second input", b, a.shape);
}

function launch(a: Tensor, b: Tensor, { divide = false, scale = 1, like = a } = {}): Tensor {
  const y = like.like();
  inParts({ a, b, y }, (bind) => {
    const count = bind.y.rows * y.quads;
    const params = { count, columns: y.columns, scale };
    a.device.launch(kernel, { bind, params, constants: { DIVIDE: divide }, threads: count });
  });
  return y;
}
