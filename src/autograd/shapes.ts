import { formatShape, type Shape, type Tensor } from "./tensor.js";

/** Throws an error that names both shapes, unless `tensor` is absent or has the one expected. */
export function expectShape(op: string, role: string, tensor: Tensor | undefined, expected: Shape): void {
  if (tensor && formatShape(tensor.shape) !== formatShape(expected)) {
    throw new Error(`${op}: ${role} must be ${formatShape(expected)}, not ${formatShape(tensor.shape)}.`);
  }
}

export function expectAxes(op: string, role: string, tensor: Tensor, axes: string[]): void {
  if (tensor.shape.length !== axes.length) {
    throw new Error(`${op}: ${role} must be [${axes.join(", ")}], not ${formatShape(tensor.shape)}.`);
  }
}

/** Rows are padded, so ops that rearrange or reduce work on any axis but the last. */
export function expectOuterAxis(op: string, tensor: Tensor, axis: number): void {
  if (!Number.isInteger(axis) || axis < 0 || axis >= tensor.shape.length - 1) {
    throw new Error(
      `${op}: the axis must come before the last of ${formatShape(tensor.shape)}, not ${axis}.`,
    );
  }
}
