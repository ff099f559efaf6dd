import { gemm, matrixOf, transposed } from "../launchers/gemm.js";
import { expectLayer, expectTensor } from "../shapes.js";
import { differentiate, needsGradient } from "../tape.js";
import type { Tensor } from "../tensor.js";
import { inputBackward, layerBackward, linearShape, type Affine } from "./linear.js";

/** second(gelu(first(x))) + residual, with GELU and its slope fused into the products. */
export function mlp(x: Tensor, first: Affine, second: Affine, residual?: Tensor): Tensor {
  expectTensor("mlp", "its input", x);
  expectLayer("mlp", first);
  expectLayer("mlp", second);
  const hidden = x.like({ shape: linearShape("mlp", x.shape, first) });
  const y = (residual ?? x).like({ shape: linearShape("mlp", hidden.shape, second, residual) });
  const firstInputs = [x, first.weight, first.bias];
  const inputs = [...firstInputs, second.weight, second.bias, residual];
  const geluSlopes = needsGradient(inputs) ? hidden.like() : undefined;

  gemm({
    label: "linear + GELU",
    a: matrixOf(x),
    b: transposed(matrixOf(first.weight)),
    c: matrixOf(hidden),
    bias: first.bias,
    geluSlopes,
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
    const operand = gradients.operand(dy, hidden);
    layerBackward(gradients, second, operand, matrixOf(hidden));
    if (firstInputs.some((input) => gradients.wants(input))) {
      const dHidden = hidden.like();
      gemm({
        label: "input gradient + GELU",
        a: matrixOf(operand),
        b: matrixOf(second.weight),
        c: matrixOf(dHidden),
        slopes: geluSlopes,
      });
      layerBackward(gradients, first, dHidden, matrixOf(x));
      inputBackward(gradients, x, dHidden, first.weight);
    }
    gradients.add(residual, dy);
  });
}
