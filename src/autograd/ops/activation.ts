import kernel from "#kernels/tensor/activation.wgsl";
import { inParts } from "../parts.js";
import { expectShape, expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import { copyInto, type Tensor } from "../tensor.js";

type Activation = "relu" | "gelu" | "silu";

/** max(0, scale × x + residual) */
export function relu(x: Tensor, { scale = 1, residual }: { scale?: number; residual?: Tensor } = {}): Tensor {
  expectTensor("relu", "its input", x);
  expectShape("relu", "the residual", residual, x.shape);
  const y = launch({ x, residual }, "relu", scale);

  return differentiate(y, [x, residual], (dy, gradients) => {
    const passed = throughRelu(dy, y);
    if (scale === 1 && !residual) return gradients.add(x, passed);
    if (gradients.wants(x)) {
      const { into, accumulate } = gradients.target(x);
      copyInto(into, passed, { scale, accumulate });
    }
    gradients.add(residual, passed);
  });
}

/** The gradient before a ReLU whose output was y. */
export function throughRelu(dy: Tensor, y: Tensor): Tensor {
  return launch({ x: y, dy }, "relu");
}

export function gelu(x: Tensor): Tensor {
  return smooth("gelu", x);
}

/** x × sigmoid(x) */
export function silu(x: Tensor): Tensor {
  return smooth("silu", x);
}

function smooth(activation: Activation, x: Tensor): Tensor {
  expectTensor(activation, "its input", x);
  return differentiate(launch({ x }, activation), [x], (dy, gradients) =>
    gradients.add(x, launch({ x, dy }, activation)),
  );
}

function launch(
  { x, residual, dy }: { x: Tensor; residual?: Tensor; dy?: Tensor },
  activation: Activation,
  scale: number = 1,
): Tensor {
  const y = x.like();
  inParts({ x, residual, dy, y }, (bind) => {
    const count = bind.y.rows * y.quads;
    const constants = {
      GELU: activation === "gelu",
      SILU: activation === "silu",
      RESIDUAL: !!residual,
      BACKWARD: !!dy,
    };
    x.device.launch(kernel, { bind, params: { count, scale }, constants, threads: count });
  });
  return y;
}
