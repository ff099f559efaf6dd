// The wide core chooses its kernels by a product's size, and the op cases are all small.
import * as assert from "uvu/assert";
import { normalisedConvolution } from "#dist/autograd/ops/normalised-convolution.js";
import { randomTensor, relativeError } from "#dist/autograd/self-test.js";
import { ops, Tape, Tensor } from "#dist/index.js";
import { Random } from "#dist/random.js";
import { deviceSuite, withTuning } from "../support/devices.js";

const TOLERANCE = 1e-5;
const test = deviceSuite("wide, on large products", { core: "wide", precision: "f32", unchecked: true });

for (const [rows, inputs, outputs] of [
  [67, 811, 197],
  [1100, 83, 91],
  [1100, 197, 29],
]) {
  test(`${rows}×${inputs}×${outputs} agrees with float64`, async ({ device }) => {
    const random = new Random("large");
    const tensors = [rows, outputs].map((count) => randomTensor(device, [count, inputs], random));
    const [x, weight, y] = await Tensor.readAll([...tensors, ops.linear(tensors[0], { weight: tensors[1] })]);
    const expected = Float64Array.from({ length: rows * outputs }, (_, at) => {
      const [row, output] = [Math.floor(at / outputs), at % outputs];
      let sum = 0;
      for (let k = 0; k < inputs; k++) sum += x[row * inputs + k] * weight[output * inputs + k];
      return sum;
    });
    assert.ok(relativeError(y, expected) < TOLERANCE);
  });
}

test("a large 3 × 3 convolution takes Winograd's way, and gives what windows give", async ({ device }) => {
  const resultsWith = (winograd) =>
    withTuning(device, { ...device.tuning, winograd }, async () => {
      const random = new Random("convolution");
      const [x, dy] = [0, 1].map(() => randomTensor(device, [4, 15, 14, 128], random));
      const weight = randomTensor(device, [128, 3, 3, 128], random);
      const [scale, bias, runningMean, runningVariance] = [0, 1, 2, 3].map(() =>
        randomTensor(device, [128], random),
      );
      const program = device.compile(() => {
        const norm = { weight: scale, bias, runningMean, runningVariance };
        const folded = normalisedConvolution(x, weight, norm, {
          padding: 1,
          residual: dy,
          relu: true,
          epsilon: 2,
        });
        const tape = new Tape(device);
        const y = tape.record(() =>
          ops.convolution(tape.watch(x), { weight: tape.watch(weight) }, { padding: 1 }),
        );
        return [folded, y, ...tape.backward(y, dy).values()].map((tensor) => tensor.keep());
      });
      assert.is(
        program.dispatches.filter(({ label }) => label.startsWith("Winograd")).length,
        winograd ? 4 : 0,
      );
      program.run();
      return Tensor.readAll(program.outputs);
    });
  const [fast, direct] = [await resultsWith(true), await resultsWith(false)];
  fast.forEach((values, index) =>
    assert.ok(relativeError(values, direct[index]) < TOLERANCE, `result ${index}`),
  );
});

test.run();
