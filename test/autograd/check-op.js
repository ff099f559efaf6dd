// Checks one case's value against float64, and its gradients against float64 finite differences.
import * as assert from "uvu/assert";
import * as ops from "./all-ops.js";
import { Tape } from "#dist/autograd/tape.js";
import { Tensor } from "#dist/autograd/tensor.js";
import { Random } from "#dist/random.js";
import { distance, norm } from "../support/expect.js";
import * as float64 from "./float64.js";

/** In relative norm. f16 rounds each value by up to 5e-4, and a case rounds several times. */
const TOLERANCE = { f32: 2e-5, mixed: 3e-3 };
const DIRECTIONS = 2;
const STEP = 1e-5;

const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);

/** Multiples of a power of two, few enough that f16 holds each exactly. */
function draw({ shape, spread = 1, centre = 0, distinct }, random) {
  if (distinct) {
    // Odd multiples, which come round again only far outside any window.
    const order = random.shuffled(Array.from({ length: 2048 }, (_, at) => (2 * at - 2047) / 2048));
    let drawn = 0;
    return float64.build(shape, () => order[drawn++ % order.length]);
  }
  const unit = 2 ** (Math.ceil(Math.log2(spread)) - 9);
  return float64.build(shape, () => centre + unit * Math.round(random.uniform(-spread, spread) / unit));
}

/** What float64 says: the output, and the slope of output · seed along random directions in each input. */
function expectations({ name, inputs: described, run }) {
  const random = new Random(name);
  const inputs = described.map((input) => (input.values ? input : draw(input, random)));
  const output = run(float64, ...inputs);
  const seed = draw({ shape: output.shape }, random);
  const slopeAlong = (index, direction) => {
    const [ahead, behind] = [STEP, -STEP].map((step) => {
      const values = inputs[index].values.map((value, at) => value + step * direction[at]);
      return run(float64, ...inputs.with(index, { ...inputs[index], values })).values;
    });
    return (
      dot(
        ahead.map((value, at) => value - behind[at]),
        seed.values,
      ) /
      (2 * STEP)
    );
  };
  const slopes = described.flatMap(({ values }, index) =>
    Array.from({ length: values ? 0 : DIRECTIONS }, () => {
      const direction = inputs[index].values.map(() => (random.below(2) ? 1 : -1));
      return { index, direction, slope: slopeAlong(index, direction) };
    }),
  );
  return { inputs, output, seed, slopes };
}

/** The forward and backward passes as a program whose outputs are the value, then each input's gradient. */
export function compileCase(device, testCase) {
  const { inputs, seed } = (testCase.expected ??= expectations(testCase));
  const upload = ({ shape, values, dtype }) => Tensor.from(device, shape, values, dtype);
  return device.compile(() => {
    const tape = new Tape(device);
    const tensors = testCase.inputs.map(({ narrow, values }, index) => {
      const tensor = upload(inputs[index]);
      return values ? tensor : tape.watch(narrow ? ops.cast(tensor, device.activationType) : tensor);
    });
    const output = tape.record(() => testCase.run(ops, ...tensors));
    const gradients = tape.backward(output, upload(seed));
    return [output, ...tensors.map((tensor) => gradients.get(tensor))].map((tensor) => tensor?.keep());
  });
}

async function readChecked(tensor) {
  const padded = await tensor.view([tensor.rows, tensor.rowStride]).read();
  const inside = (at) => at % tensor.rowStride < tensor.columns;
  assert.ok(
    padded.every((value, at) => (inside(at) ? Number.isFinite(value) : value === 0)),
    "all written, padding zero",
  );
  return Float64Array.from(padded.filter((_, at) => inside(at)));
}

/** With `spread`, the grid limit is as low as the case allows. Returns whether any grid was spread over more dimensions. */
export async function checkOp(device, testCase, { spread = false } = {}) {
  const { gridLimit } = device;
  device.memory.poison = true;
  device.memory.freeScratch();
  const program = compileCase(device, testCase);
  try {
    const largest = Math.max(...program.dispatches.map(({ groups }) => groups));
    if (spread) device.gridLimit = Math.ceil(Math.cbrt(largest));
    program.run();
    device.gridLimit = gridLimit;
    await compare(program.outputs, testCase.expected, TOLERANCE[device.tuning.precision]);
    return program.commands().some(({ grid }) => grid[1] > 1);
  } finally {
    device.gridLimit = gridLimit;
    program.dispose();
  }
}

async function compare([result, ...gradientTensors], { output, slopes }, tolerance) {
  // The floor is for results that are exactly zero.
  const expectNear = (error, size, what) =>
    assert.ok(error <= tolerance * size + 1e-7, `${what} is off by ${error}, against a size of ${size}`);

  assert.equal(result.shape, output.shape);
  const values = await readChecked(result);
  expectNear(distance(values, output.values), norm(output.values), "the value");
  for (const { index, direction, slope } of slopes) {
    const gradient = await readChecked(gradientTensors[index]);
    // Along a direction of ±1, an error of some norm moves the slope by about that norm.
    expectNear(Math.abs(dot(gradient, direction) - slope), norm(gradient), `input ${index}'s gradient`);
  }
}
