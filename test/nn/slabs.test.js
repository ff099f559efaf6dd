import * as assert from "uvu/assert";
import { Module, Parameters, Tape, Tensor } from "#dist/index.js";
import { Random } from "#dist/random.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose, failureOf } from "../support/expect.js";

const test = deviceSuite("weights larger than a binding");
const SAMPLE = [4, 3, 16];
const model = new Module(SAMPLE, (layers, x) =>
  layers.convolution(x, "fc", { outputs: 18, size: 3, bias: true }),
);
const draw = (length) => {
  const random = new Random(`${length}`);
  return new Float32Array(length).map(() => random.uniform(-1, 1));
};
const weights = model.initialWeights().set("fc.bias", { shape: [18], values: draw(18) });

async function resultsAt(device, bindingLimit) {
  const usual = device.bindingLimit;
  try {
    device.bindingLimit = bindingLimit;
    const parameters = new Parameters(device, weights);
    const x = Tensor.from(device, [2, ...SAMPLE], draw(2 * 4 * 3 * 16));
    const tape = new Tape(device);
    const y = tape.record(() => model.forward(parameters, tape.watch(x)));
    const dx = tape.backward(y, Tensor.from(device, y.shape, draw(2 * 2 * 18))).get(x);
    const gradients = [...(await parameters.gradients.read()).values()].map(({ values }) => values);
    assert.equal(await parameters.read(), weights);
    return {
      slabs: parameters.slabs("fc.weight").length,
      values: [await y.read(), await dx.read(), ...gradients],
    };
  } finally {
    device.bindingLimit = usual;
  }
}

test("a convolution in slabs has the values and gradients of a whole one", async ({ device }) => {
  const [whole, split] = [await resultsAt(device, 2 ** 20), await resultsAt(device, 5120)];
  assert.equal([whole.slabs, split.slabs], [1, 3]);
  whole.values.forEach((expected, at) => expectClose(split.values[at], expected, 1e-5));
});

test("filters of which four do not fit are refused by name", async ({ device }) => {
  assert.match(await failureOf(() => resultsAt(device, 2048)), "fc.weight, of [18, 16, 3, 3], is too large");
});

test.run();
