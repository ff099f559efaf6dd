// A large product with few rows loads B in another way, which no op case is large enough to reach.
import * as assert from "uvu/assert";
import { AGREEMENT, relativeError } from "#dist/autograd/self-test.js";
import { ops, Tensor } from "#dist/index.js";
import { Random } from "#dist/random.js";
import { deviceSuite } from "../support/devices.js";

const test = deviceSuite("wide, with B's loads unrolled", {
  core: "wide",
  precision: "f32",
  unchecked: true,
});

test("a product agrees with float64", async ({ device }) => {
  const [rows, inputs, outputs] = [67, 811, 997];
  const random = new Random("unrolled");
  const [x, weight] = [rows, outputs].map((count) =>
    new Float32Array(count * inputs).map(() => random.uniform(-1, 1)),
  );
  const program = device.compile(() =>
    ops
      .linear(Tensor.from(device, [rows, inputs], x), {
        weight: Tensor.from(device, [outputs, inputs], weight),
      })
      .keep(),
  );
  assert.is(program.dispatches[0].variant.constants.STEPS_A_TURN, 4);
  program.run();
  const expected = Float64Array.from({ length: rows * outputs }, (_, at) => {
    const [row, output] = [Math.floor(at / outputs), at % outputs];
    let sum = 0;
    for (let k = 0; k < inputs; k++) sum += x[row * inputs + k] * weight[output * inputs + k];
    return sum;
  });
  assert.ok(relativeError(await program.outputs.read(), expected) < AGREEMENT.f32 / 10);
});

test.run();
