import { expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

export function cast(x: Tensor, dtype: "f32" | "f16"): Tensor {
  expectTensor("cast", "its input", x);
  if (x.dtype === dtype) return x;
  return differentiate(x.copy(dtype), [x], (dy, gradients) => gradients.add(x, dy));
}
