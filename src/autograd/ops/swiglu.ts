import kernel from "#kernels/tensor/swiglu.wgsl";
import { InputError } from "../../errors.js";
import { inParts } from "../parts.js";
import { expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

/** silu(gate) × value, where the gate is the first half of x's columns and the value the second. */
export function swiglu(x: Tensor): Tensor {
  expectTensor("swiglu", "its input", x);
  const hidden = x.columns / 2;
  if (!Number.isInteger(hidden)) throw new InputError(`swiglu: ${x.columns} columns do not make two halves.`);
  const launch = (y: Tensor, dy?: Tensor): Tensor => {
    inParts({ x, dy, y }, (bind) => {
      const count = bind.y.rows * y.quads;
      const constants = { ALIGNED: hidden % 4 === 0, BACKWARD: !!dy };
      x.device.launch(kernel, { bind, params: { count, hidden }, constants, threads: count });
    });
    return y;
  };
  const y = launch(x.like({ shape: x.shape.with(-1, hidden) }));
  return differentiate(y, [x], (dy, gradients) => gradients.add(x, launch(x.like(), dy)));
}
