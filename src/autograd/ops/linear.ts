import { gemm, matrixOf, transposed, type Gemm, type Matrix } from "../launchers/gemm.js";
import { sumInto } from "../launchers/reductions.js";
import { expectShape } from "../shapes.js";
import { differentiate, type Gradients } from "../tape.js";
import type { Shape, Tensor } from "../tensor.js";

/** A layer's parameters. */
export interface Affine {
  weight: Tensor;
  bias?: Tensor;
}

/** x Wᵀ + bias + residual, with W [outputs, inputs]. The result has the residual's type, or else x's. */
export function linear(x: Tensor, layer: Affine, residual?: Tensor): Tensor {
  const { weight, bias } = layer;
  const y = (residual ?? x).like({ shape: linearShape("linear", x.shape, layer, residual) });
  gemm({ label: "linear", a: matrixOf(x), b: transposed(matrixOf(weight)), c: matrixOf(y), bias, residual });

  return differentiate(y, [x, weight, bias, residual], (dy, gradients) => {
    layerBackward(gradients, layer, dy, { b: matrixOf(x) });
    inputBackward(gradients, x, dy, weight);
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
  input: Pick<Gemm, "b" | "geluOfB">,
): void {
  if (gradients.wants(weight)) {
    const { into, accumulate } = gradients.target(weight);
    const a = transposed(matrixOf(dy));
    gemm({ label: "weight gradient", a, ...input, c: weightMatrix(into), accumulate, split: true });
  }
  if (gradients.wants(bias)) sumInto(gradients.target(bias), dy);
}

/** dx = dy × W */
export function inputBackward(gradients: Gradients, x: Tensor, dy: Tensor, weight: Tensor): void {
  if (!gradients.wants(x)) return;
  const { into, accumulate } = gradients.target(x);
  gemm({ label: "input gradient", a: matrixOf(dy), b: matrixOf(weight), c: matrixOf(into), accumulate });
}
