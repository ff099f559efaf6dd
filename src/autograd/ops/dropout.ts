import kernel from "#kernels/tensor/dropout.wgsl";
import { InputError } from "../../errors.js";
import { expectShape, expectTensor } from "../shapes.js";
import { differentiate } from "../tape.js";
import type { Tensor } from "../tensor.js";

export interface Dropout {
  rate: number;
  /** Random u32 bits for each sample, along x's first axis. Write new ones before each step. */
  keys: Tensor;
  /** Tells apart the dropouts that share those keys. */
  stream?: number;
}

export function dropout(x: Tensor, { rate, keys, stream = 0 }: Dropout): Tensor {
  expectTensor("dropout", "its input", x);
  if (!(rate >= 0 && rate < 1))
    throw new InputError(`dropout: the rate must be from 0 to under 1, not ${rate}.`);
  const samples = x.shape.length > 1 ? x.shape[0] : 1;
  expectShape("dropout", "the keys", keys, [samples]);
  if (rate === 0) return x;

  const count = x.rows * x.quads;
  const params = { count, sample_quads: count / samples, stream, rate };
  const drop = (values: Tensor): Tensor => {
    const y = values.like();
    x.device.launch(kernel, { bind: { x: values, keys, y }, params, threads: count });
    return y;
  };
  return differentiate(drop(x), [x], (dy, gradients) => gradients.add(x, drop(dy)));
}
