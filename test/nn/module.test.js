import * as assert from "uvu/assert";
import { InputError, Module, Parameters, Tensor } from "#dist/index.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose } from "../support/expect.js";

const test = deviceSuite("modules");
const line = new Module([2], (layers, x) => layers.linear(x, "head", { outputs: 3 }));

test("names and shapes follow from the layers, and a name's draws from the seed alone", () => {
  const cnn = new Module([8, 8, 3], (layers, images) => {
    const map = layers.normalisedConvolution(images, ["conv", "bn"], { outputs: 2, size: [3, 1] });
    return layers.linear(layers.globalAveragePool(map), "head", { outputs: 3 });
  });
  const weights = cnn.initialWeights(5);
  assert.equal(Object.fromEntries([...weights].map(([name, { shape }]) => [name, shape.join("x")])), {
    "conv.weight": "2x3x3x1",
    ...{ "bn.weight": "2", "bn.bias": "2", "bn.running_mean": "2", "bn.running_var": "2" },
    ...{ "head.weight": "3x2", "head.bias": "3" },
  });
  assert.equal(weights.get("head.weight"), line.initialWeights(5).get("head.weight"));
  assert.not.equal(weights.get("head.weight"), line.initialWeights(6).get("head.weight"));
});

test("the forward pass uses those weights", async ({ device }) => {
  const weights = line.initialWeights();
  const parameters = new Parameters(device, weights);
  const { values } = weights.get("head.weight");
  const expected = [0, 1, 2].map((row) => 10 * values[2 * row] - 20 * values[2 * row + 1]);
  expectClose(await line.forward(parameters, Tensor.from(device, [1, 2], [10, -20])).read(), expected, 1e-3);
  parameters.dispose();
});

test("a program's mistakes are InputErrors that name the cause", ({ device }) => {
  const parameters = new Parameters(device, line.initialWeights());
  const holding = (shape, values) => new Parameters(device, new Map([["w", { shape, values }]]));
  const mistakes = [
    [() => new Module(2, (_, x) => x), /input needs a shape/],
    [() => new Module([2]), /needs a function/],
    [() => new Module([2], () => {}), /function returns needs a shape/],
    [() => new Module([2], (layers, x) => layers.linear(x, "fc", 3)), /fc.weight needs a shape/],
    [() => new Module([2, 2, 3], (layers, x) => layers.maxPool(x, { size: 3 })), /too small/],
    [
      () =>
        new Module([2], (layers, x) =>
          layers.linear(layers.linear(x, "fc", { outputs: 3 }), "fc", { outputs: 3 }),
        ),
      /fc.weight is used as \[3, 2\] and as \[3, 3\]/,
    ],
    [() => line.initialWeights("1"), /seed/],
    [() => line.forward(line.initialWeights(), Tensor.zeros(device, [1, 2])), /Parameters/],
    [() => line.forward(parameters, Tensor.zeros(device, [1, 3])), /\[samples, 2\]/],
    [() => new Parameters(undefined, new Map()), /device/],
    [() => new Parameters(device, { w: {} }), /must be a Map/],
    [() => holding([2, 0], []), /w needs a shape/],
    [() => holding([2, 2], new Float32Array(3)), /w has 3 values/],
    [() => parameters.get("tail.weight"), /no parameter named tail.weight/],
    [() => parameters.write(new Map()), /head.weight must be \[3, 2\]/],
  ];
  for (const [mistake, message] of mistakes)
    assert.throws(
      mistake,
      (error) => error instanceof InputError && message.test(error.message),
      `${message}`,
    );
  parameters.dispose();
});

test.run();
