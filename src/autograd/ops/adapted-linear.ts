// A linear layer with a low-rank adapter: Hu et al., "LoRA: Low-Rank Adaptation of Large Language Models".
import { gemm, matrixOf, transposed } from "../launchers/gemm.js";
import { sumIntoGradient } from "../launchers/reductions.js";
import { expectShape } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";
import { inputBackward, layerBackward, linearShape, type Affine } from "./linear.js";

/** Both have a row for each rank, so that their gradients need no large tensor transposed. */
export interface Adapter {
  /** [rank, inputs] */
  down: Tensor;
  /** [rank, outputs] */
  up: Tensor;
}

/**
 * `linear` with the weight W + upᵀ × down, of which W gets no gradient. The sum is small, so making it first is cheaper
 * than taking every row through the adapter. The saving is W's gradient, a third of the layer's work.
 */
export function adaptedLinear(x: Tensor, layer: Affine, adapter: Adapter, residual?: Tensor): Tensor {
  const [{ bias }, { down, up }] = [layer, adapter];
  const y = (residual ?? x).like({ shape: linearShape("adaptedLinear", x.shape, layer, residual) });
  const weight = mergeAdapter(layer.weight, adapter, layer.weight.like({ dtype: x.dtype }));
  gemm({ label: "linear", a: matrixOf(x), b: transposed(matrixOf(weight)), c: matrixOf(y), bias, residual });

  return differentiate(y, [x, bias, down, up, residual], (dy, gradients) => {
    const operand = gradients.operand(dy, x);
    const narrowed = (rows: Tensor, by: Tensor): Tensor => {
      const low = x.like({ shape: [x.rows, by.rows] });
      gemm({ label: "adapter", a: matrixOf(rows), b: transposed(matrixOf(by)), c: matrixOf(low) });
      return low;
    };
    layerBackward(gradients, { weight: up }, narrowed(x, down), matrixOf(operand));
    layerBackward(gradients, { weight: down }, narrowed(operand, up), matrixOf(x));
    sumIntoGradient(gradients, bias, operand);
    inputBackward(gradients, x, operand, weight);
    gradients.add(residual, dy);
  });
}

/** Writes weight + upᵀ × down into `merged`. */
export function mergeAdapter(weight: Tensor, { down, up }: Adapter, merged: Tensor): Tensor {
  expectShape("adaptedLinear", "down", down, [down.rows, weight.columns]);
  expectShape("adaptedLinear", "up", up, [down.rows, weight.rows]);
  gemm({
    label: "merge adapter",
    a: transposed(matrixOf(up)),
    b: matrixOf(down),
    c: matrixOf(merged),
    residual: weight,
  });
  return merged;
}
