import { gemm, matrixOf, transposed } from "../launchers/gemm.js";
import { differentiate, needsGradient } from "../tape.js";
import type { Tensor } from "../tensor.js";
import { inputBackward, layerBackward, linearShape, type Affine } from "./linear.js";

/**
 * second(gelu(first(x))) + residual, with GELU and its slope fused into the products. Only GELU's input
 * is saved: the second layer's weight gradient applies GELU again as it loads.
 */
export function mlp(x: Tensor, first: Affine, second: Affine, residual?: Tensor): Tensor {
  const hidden = x.like({ shape: linearShape("mlp", x.shape, first) });
  const y = (residual ?? x).like({ shape: linearShape("mlp", hidden.shape, second, residual) });
  const firstInputs = [x, first.weight, first.bias];
  const inputs = [...firstInputs, second.weight, second.bias, residual];
  const beforeGelu = needsGradient(inputs) ? hidden.like() : undefined;

  gemm({
    label: "linear + GELU",
    a: matrixOf(x),
    b: transposed(matrixOf(first.weight)),
    c: matrixOf(hidden),
    bias: first.bias,
    beforeGelu,
    gelu: true,
  });
  gemm({
    label: "linear",
    a: matrixOf(hidden),
    b: transposed(matrixOf(second.weight)),
    c: matrixOf(y),
    bias: second.bias,
    residual,
  });

  return differentiate(y, inputs, (dy, gradients) => {
    layerBackward(gradients, second, dy, { b: matrixOf(beforeGelu!), geluOfB: true });
    if (firstInputs.some((input) => gradients.wants(input))) {
      const dHidden = hidden.like();
      gemm({
        label: "input gradient + GELU",
        a: matrixOf(dy),
        b: matrixOf(second.weight),
        c: matrixOf(dHidden),
        geluSlopeAt: beforeGelu,
      });
      layerBackward(gradients, first, dHidden, { b: matrixOf(x) });
      inputBackward(gradients, x, dHidden, first.weight);
    }
    gradients.add(residual, dy);
  });
}
