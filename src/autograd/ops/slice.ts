import { InputError } from "../../errors.js";
import { BINDING_ALIGNMENT } from "../../gpu/memory.js";
import { expectOuterAxis } from "../shapes.js";
import { differentiate } from "../tape.js";
import { copyInto, formatShape, type Tensor } from "../tensor.js";

/** Places `start` up to `end` along an axis other than the last. */
export function slice(x: Tensor, axis: number, start: number, end: number = x.shape[axis]): Tensor {
  expectOuterAxis("slice", x, axis);
  if (!(start >= 0 && start < end && end <= x.shape[axis])) {
    throw new InputError(`slice: ${start} to ${end} is not within axis ${axis} of ${formatShape(x.shape)}.`);
  }
  const shape = x.shape.with(axis, end - start);
  const viewable = axis === 0 && x.immutable && ((start * x.bytes) / x.shape[0]) % BINDING_ALIGNMENT === 0;
  const y = viewable
    ? x.range(start, end - start)
    : copyInto(x.like({ shape }), x, { along: { axis, start, step: 1 } });

  return differentiate(y, [x], (dy, gradients) => {
    const { into, accumulate } = gradients.target(x);
    copyInto(into, dy, { along: { axis, start: -start, step: 1 }, accumulate });
  });
}
