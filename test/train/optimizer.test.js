import * as assert from "uvu/assert";
import { Optimizer, Parameters } from "#dist/index.js";
import { Random } from "#dist/random.js";
import { deviceSuite } from "../support/devices.js";
import { expectClose } from "../support/expect.js";

const [LENGTH, RATE, DECAY] = [1031, 0.01, 0.1];
const draws = (seed) =>
  Float32Array.from(
    { length: LENGTH },
    (
      (random) => () =>
        random.normal()
    )(new Random("values", seed)),
  );

const FLOAT64 = {
  sgd({ weight, velocity = 0 }, gradient) {
    velocity = 0.9 * velocity + gradient + DECAY * weight;
    return { weight: weight - RATE * velocity, velocity };
  },
  adamw({ weight, mean = 0, square = 0, steps = 0 }, gradient) {
    [mean, square, steps] = [0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient ** 2, steps + 1];
    const change = mean / (1 - 0.9 ** steps) / (Math.sqrt(square / (1 - 0.999 ** steps)) + 1e-8);
    return { weight: weight * (1 - RATE * DECAY) - RATE * change, mean, square, steps };
  },
};

function setUp(device, kind, clip) {
  const parameters = new Parameters(device, new Map([["w", { shape: [LENGTH], values: draws(0) }]]));
  const optimizer = new Optimizer(parameters, { kind, weightDecay: DECAY, clip });
  const weight = parameters.get("w");
  let expected = Array.from(draws(0), (value) => ({ weight: value }));
  const clipped = (value) => (clip ? Math.max(-clip, Math.min(clip, value)) : value);
  const scale = async () => (await optimizer.lossScale.read())[0];
  async function step(gradient) {
    const factor = await scale();
    weight.gradient.write(gradient.map((value) => value * factor));
    optimizer.step(RATE);
    if (gradient.every(Number.isFinite))
      expected = expected.map((state, at) => FLOAT64[kind](state, clipped(gradient[at])));
    expectClose(
      await weight.read(),
      expected.map((state) => state.weight),
      5e-6,
    );
    assert.ok((await weight.gradient.read()).every((value) => value === 0));
  }
  return { optimizer, step, scale };
}

const f32 = deviceSuite("optimizers");
const mixed = deviceSuite("loss scaling", { precision: "mixed" });

for (const kind of ["sgd", "adamw"]) {
  mixed(`${kind} clips each element of the gradient, after taking out the loss scale`, async ({ device }) => {
    const { step } = setUp(device, kind, 0.2);
    for (let seed = 1; seed <= 3; seed++) await step(draws(seed));
  });

  f32(`${kind} follows float64 on a folded grid, and clears the gradients`, async ({ device }) => {
    device.gridLimit = 2;
    const { step } = setUp(device, kind);
    for (let seed = 1; seed <= 20; seed++) await step(draws(seed));
  });

  mixed(
    `${kind} skips a step that overflowed as if it had never been, and halves the scale`,
    async ({ device }) => {
      const { optimizer, step, scale } = setUp(device, kind);
      const first = await scale();
      for (const value of [1, Infinity, 1, NaN, 1]) await step(draws(1).with(LENGTH - 1, value));
      assert.equal([await optimizer.skippedSteps(), await scale()], [2, first / 4]);
    },
  );
}

mixed("the scale doubles after 500 clean steps", async ({ device }) => {
  const { optimizer, scale } = setUp(device, "sgd");
  const first = await scale();
  for (let step = 0; step < 499; step++) optimizer.step(0);
  assert.is(await scale(), first);
  optimizer.step(0);
  assert.is(await scale(), 2 * first);
});

f32.run();
mixed.run();
