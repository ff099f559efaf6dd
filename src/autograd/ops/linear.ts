import { coreOf } from "../cores/index.js";
import { gemm, matrixOf, transposed, type Matrix } from "../launchers/gemm.js";
import { sumIntoGradient } from "../launchers/reductions.js";
import { expectLayer, expectShape, expectTensor } from "../shapes.js";
import { differentiate, type Gradients } from "../tape.js";
import type { Shape, Tensor } from "../tensor.js";

/** A layer's parameters. */
export interface Affine {
  weight: Tensor;
  bias?: Tensor;
}

/** x Wᵀ + bias + residual, with W [outputs, inputs]. The result has the residual's type, or else x's. */
export function linear(x: Tensor, layer: Affine, residual?: Tensor): Tensor {
  expectTensor("linear", "its input", x);
  expectLayer("linear", layer);
  const { weight, bias } = layer;
  const y = (residual ?? x).like({ shape: linearShape("linear", x.shape, layer, residual) });
  gemm({ label: "linear", a: matrixOf(x), b: transposed(matrixOf(weight)), c: matrixOf(y), bias, residual });

  return differentiate(y, [x, weight, bias, residual], (dy, gradients) => {
    const operand = gradients.operand(dy, x);
    layerBackward(gradients, layer, operand, matrixOf(x));
    inputBackward(gradients, x, operand, weight);
    gradients.add(residual, dy);
  });
}

/** Checks a layer against its input, and gives the output's shape. */
export function linearShape(op: string, input: Shape, { weight, bias }: Affine, residual?: Tensor): Shape {
  const [outputs] = weight.shape;
  const shape = input.with(-1, outputs);
  expectShape(op, `the weight for an input of [${input.join(", ")}]`, weight, [outputs, input.at(-1)!]);
  expectShape(op, "the bias", bias, [outputs]);
  expectShape(op, "the residual", residual, shape);
  return shape;
}

/** A weight as a matrix with a row for each output. */
export function weightMatrix(weight: Tensor): Matrix {
  const [rows] = weight.shape;
  return { tensor: weight, rows, quads: (weight.rows / rows) * weight.quads };
}

/** dW = dyᵀ × input, and dbias = Σ dy. */
export function layerBackward(
  gradients: Gradients,
  { weight, bias }: Affine,
  dy: Tensor,
  input: Matrix,
): void {
  // The cores for GPUs sum dy as it passes through them, unless they have windows to find as well.
  const together = gradients.wants(weight) && coreOf(dy.device).sumsRows && !input.layout;
  if (gradients.wants(weight)) {
    gemm({
      label: "weight gradient",
      a: transposed(matrixOf(dy)),
      b: input,
      c: weightMatrix(weight),
      partials: (splits) => gradients.partials(together ? [weight, bias] : [weight], splits),
    });
  }
  if (!together) sumIntoGradient(gradients, bias, dy);
}

/** dx = dy × W */
export function inputBackward(gradients: Gradients, x: Tensor, dy: Tensor, weight: Tensor): void {
  if (!gradients.wants(x)) return;
  const { into, accumulate } = gradients.target(x);
  gemm({ label: "input gradient", a: matrixOf(dy), b: matrixOf(weight), c: matrixOf(into), accumulate });
}
