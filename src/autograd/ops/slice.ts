import { expectOuterAxis } from "../shapes.js";
import { differentiate } from "../tape.js";
import { copyInto, formatShape, type Tensor } from "../tensor.js";

/** Places `start` up to `end` along an axis other than the last. */
export function slice(x: Tensor, axis: number, start: number, end: number = x.shape[axis]): Tensor {
  expectOuterAxis("slice", x, axis);
  if (!(start >= 0 && start < end && end <= x.shape[axis])) {
    throw new Error(`slice: ${start} to ${end} is not within axis ${axis} of ${formatShape(x.shape)}.`);
  }
  const y = x.like({ shape: x.shape.with(axis, end - start) });
  copyInto(y, x, { along: { axis, start, step: 1 } });

  return differentiate(y, [x], (dy, gradients) => {
    const { into, accumulate } = gradients.target(x);
    copyInto(into, dy, { along: { axis, start: -start, step: 1 }, accumulate });
  });
}
