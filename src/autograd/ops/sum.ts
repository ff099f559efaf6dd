import { sumInto } from "../launchers/reductions.js";
import { inParts } from "../parts.js";
import { expectOuterAxis, expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import { copyInto, product, type Tensor } from "../tensor.js";

/** scale × the sum along an axis other than the last, which the result drops. */
export function sum(x: Tensor, axis: number, scale: number = 1): Tensor {
  expectOuterAxis("sum", x, axis);
  const y = x.like({ shape: x.shape.toSpliced(axis, 1) });
  // Parts are runs of the first axis, so a sum along that one cannot have any.
  const launch: typeof inParts = axis > 0 ? inParts : (whole, run) => run(whole, 0);
  launch({ x, y }, ({ x, y }) => sumInto(y, x, { outer: product(x.shape.slice(0, axis)), scale }));

  return differentiate(y, [x], (dy, gradients) => {
    const { into, accumulate } = gradients.target(x);
    launch({ dx: into, dy: dy.view(x.shape.with(axis, 1)) }, ({ dx, dy }) =>
      copyInto(dx, dy, { along: { axis, start: 0, step: 0 }, scale, accumulate }),
    );
  });
}

export function mean(x: Tensor, axis: number): Tensor {
  expectTensor("mean", "its input", x);
  return sum(x, axis, 1 / x.shape[axis]);
}
