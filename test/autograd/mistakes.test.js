// A program's mistakes with tensors, ops and the optimizer.
import * as assert from "uvu/assert";
import { InputError, ops, Optimizer, Parameters, Tensor } from "#dist/index.js";
import { deviceSuite } from "../support/devices.js";

const test = deviceSuite("mistakes", { core: "portable", precision: "f32", baseline: true });
const refuses = (work, message) =>
  assert.throws(work, (error) => error instanceof InputError && message.test(error.message), String(message));

test("a label that is no class is refused, whether written before or after the op", ({ device }) => {
  const logits = Tensor.zeros(device, [2, 3]);
  for (const label of [3, -1, 0.5, NaN]) {
    const labels = Tensor.from(device, [2], [0, label], "u32");
    refuses(() => ops.crossEntropy(logits, labels), new RegExp(`from 0 to 2, not ${label}`));
  }
  const labels = Tensor.zeros(device, [2], "u32");
  device.compile(() => ops.crossEntropy(logits, labels));
  labels.write([2, 0]);
  refuses(() => labels.write([3, 0]), /with 3 classes/);
});

test("an optimizer's options and rate are checked", ({ device }) => {
  const parameters = new Parameters(device, new Map([["w", { shape: [1], values: Float32Array.of(1) }]]));
  refuses(() => new Optimizer(parameters, { kind: "lion" }), /"sgd" or "adamw", not lion/);
  refuses(() => new Optimizer(parameters, { lr: 0.1 }), /learning rate goes to step/);
  refuses(() => new Optimizer(parameters), /"sgd" or "adamw"/);
  refuses(() => new Optimizer(new Map(), { kind: "sgd" }), /Parameters/);
  refuses(
    () => new Optimizer(parameters, { kind: "sgd", weightDecay: "0.1" }),
    /weightDecay must be a number/,
  );
  refuses(() => new Optimizer(parameters, { kind: "adamw", momentum: 1 }), /below 1/);
  for (const rate of [undefined, NaN, -1, { lr: 1 }])
    refuses(() => new Optimizer(parameters, { kind: "sgd" }).step(rate), /learning rate/);
});

test("tensors and ops name what is wrong", ({ device }) => {
  const x = Tensor.zeros(device, [2, 3]);
  refuses(() => Tensor.zeros(device, [0]), /positive whole numbers/);
  refuses(() => Tensor.zeros(device, 3), /A shape is/);
  refuses(() => Tensor.zeros([2], device), /openDevice/);
  refuses(() => Tensor.zeros(device, [2], "f64"), /f64/);
  refuses(() => x.write([1]), /do not fill/);
  refuses(() => ops.linear(x, { weight: Tensor.zeros(device, [3, 2]) }), /must be \[3, 3\]/);
  refuses(() => ops.linear([1, 2, 3], { weight: x }), /linear takes a Tensor/);
  refuses(() => ops.linear(x, x), /\{ weight, bias \}/);
  refuses(() => ops.dropout(x, { rate: 1, keys: Tensor.zeros(device, [2], "u32") }), /rate/);
});

test.run();
