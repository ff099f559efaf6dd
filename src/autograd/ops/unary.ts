// Functions of each value on its own.
import kernel from "#kernels/tensor/unary.wgsl";
import { inParts } from "../parts.js";
import { expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

type Name = "exp" | "log" | "sigmoid" | "tanh";

/** Values over 87 count as 87, so the result is finite in f32. */
export function exp(x: Tensor): Tensor {
  return apply("exp", x);
}

/** Values under 1e-30 count as that and get no gradient, so a probability of 0 gives a finite loss. */
export function log(x: Tensor): Tensor {
  return apply("log", x);
}

export function sigmoid(x: Tensor): Tensor {
  return apply("sigmoid", x);
}

export function tanh(x: Tensor): Tensor {
  return apply("tanh", x);
}

function apply(name: Name, x: Tensor): Tensor {
  expectTensor(name, "its input", x);
  return differentiate(launch(name, x), [x], (dy, gradients) => gradients.add(x, launch(name, x, dy)));
}

function launch(name: Name, x: Tensor, dy?: Tensor): Tensor {
  const y = x.like();
  const constants = { EXP: name === "exp", LOG: name === "log", SIGMOID: name === "sigmoid", BACKWARD: !!dy };
  inParts({ x, dy, y }, (bind) => {
    const count = bind.y.rows * y.quads;
    x.device.launch(kernel, {
      label: name,
      bind,
      params: { count, columns: y.columns },
      constants,
      threads: count,
    });
  });
  return y;
}
