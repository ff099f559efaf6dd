import { InputError } from "../errors.js";
import { formatShape, Tensor, type Shape } from "./tensor.js";

export function expectTensor(op: string, role: string, tensor: unknown): void {
  if (!(tensor instanceof Tensor))
    throw new InputError(`${op} takes a Tensor as ${role}. Tensor.from makes one.`);
}

export function expectLayer(op: string, layer: { weight: Tensor } | undefined): void {
  if (!(layer?.weight instanceof Tensor))
    throw new InputError(`${op} takes a layer as { weight, bias }, of Tensors.`);
}

/** Throws an error that names both shapes, unless `tensor` is absent or has the one expected. */
export function expectShape(op: string, role: string, tensor: Tensor | undefined, expected: Shape): void {
  if (tensor) expectTensor(op, role, tensor);
  if (tensor && formatShape(tensor.shape) !== formatShape(expected)) {
    throw new InputError(
      `${op}: ${role} must be ${formatShape(expected)}, not ${formatShape(tensor.shape)}.`,
    );
  }
}

export function expectAxes(op: string, role: string, tensor: Tensor, axes: string[]): void {
  expectTensor(op, role, tensor);
  if (tensor.shape.length !== axes.length) {
    throw new InputError(`${op}: ${role} must be [${axes.join(", ")}], not ${formatShape(tensor.shape)}.`);
  }
}

/** Rows are padded, so ops that rearrange or reduce work on any axis but the last. */
export function expectOuterAxis(op: string, tensor: Tensor, axis: number): void {
  expectTensor(op, "its input", tensor);
  if (!Number.isInteger(axis) || axis < 0 || axis >= tensor.shape.length - 1) {
    throw new InputError(
      `${op}: the axis must come before the last of ${formatShape(tensor.shape)}, not ${axis}.`,
    );
  }
}
