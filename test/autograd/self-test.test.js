import * as assert from "uvu/assert";
import { globals } from "webgpu";
import { CASES, directionsOf, inputsOf, project, seedOf } from "#dist/autograd/self-test-cases.js";
import { verifyKernels } from "#dist/autograd/self-test.js";
import { InputError, openDevice } from "#dist/index.js";
import { openAdapter } from "#dist/node/drivers/dawn.js";
import { openDevice as openInNode } from "#dist/node/index.js";
import { trainingSelfTest, verifyTraining } from "#dist/train/self-test.js";
import { deviceSuite } from "../support/devices.js";
import { failureOf } from "../support/expect.js";
import * as float64 from "./float64.js";

const STEP = 1e-5;
const test = deviceSuite("the self-test");

/** A gradient's projection is the slope of output · seed along that direction. */
function answersInFloat64(testCase) {
  const inputs = inputsOf(testCase).map(({ shape, values }) => ({
    shape,
    values: Float64Array.from(values),
  }));
  const output = testCase.run(float64, ...inputs);
  const seed = seedOf(output.shape);
  const lossAt = (index, direction, step) => {
    const values = inputs[index].values.map((value, at) => value + step * direction[at]);
    const moved = testCase.run(float64, ...inputs.with(index, { ...inputs[index], values }));
    return moved.values.reduce((sum, value, at) => sum + value * seed[at], 0);
  };
  const slopes = inputs
    .slice(0, testCase.differentiated)
    .map(({ values }, index) =>
      directionsOf(values.length).map(
        (direction) => (lossAt(index, direction, STEP) - lossAt(index, direction, -STEP)) / (2 * STEP),
      ),
    );
  return [project(output.values), ...slopes].map((row) => row.map((value) => Number(value.toPrecision(7))));
}

test("its answers are those of the ops' definitions, in float64", () => {
  const expected = CASES.map(answersInFloat64);
  assert.equal(
    CASES.map(({ answers }) => answers),
    expected,
    `The answers are ${JSON.stringify(expected)}`,
  );
});

test("a sound adapter passes, and keeps none of its tensors", async ({ device }) => {
  const { passed, checks } = await trainingSelfTest(device);
  assert.ok(passed, JSON.stringify(checks));
  const { liveBytes } = device.memory;
  await trainingSelfTest(device);
  assert.is(device.memory.liveBytes, liveBytes);
});

test("any one kernel that does nothing fails it", async ({ device }) => {
  const pass = globals.GPUComputePassEncoder.prototype;
  const { dispatchWorkgroups } = pass;
  const skipping = async (skipped) => {
    let launches = 0;
    pass.dispatchWorkgroups = function (...grid) {
      if (launches++ !== skipped) dispatchWorkgroups.apply(this, grid);
    };
    return { ...(await trainingSelfTest(device)), launches };
  };
  const { launches } = await skipping(-1);
  const unnoticed = [];
  for (let skipped = 0; skipped < launches; skipped++) {
    device.memory.freeScratch();
    if ((await skipping(skipped)).passed) unnoticed.push(skipped);
  }
  pass.dispatchWorkgroups = dispatchWorkgroups;
  // All but those that count the steps: twice for SGD, which needs no count, and after AdamW's last.
  assert.is(unnoticed.length, 3, `of ${launches}: ${unnoticed}`);
});

test("a device on which nothing runs is refused for prediction and for training", async () => {
  const { adapter, release } = await openAdapter({ backend: "null" });
  const device = await openDevice(adapter, { core: "wide", precision: "f32" }, { release });
  try {
    assert.match(
      await failureOf(() => verifyKernels(device)),
      "wrong results (matrix products, attention, convolution, batch norm) on the wide core",
    );
    assert.match(await failureOf(() => verifyTraining(device)), /optimizer\).*try ‹core: portable›/);
  } finally {
    device.destroy();
  }
});

test("both openDevices refuse bad arguments", async () => {
  const adapter = { requestDevice: assert.unreachable };
  for (const [open, option, message] of [
    [() => openDevice(null), undefined, "takes an adapter first"],
    [() => openDevice({ core: "wide" }), undefined, "lumengrad/node"],
    [() => openDevice(adapter, { core: "fast" }), "core", 'one of auto, portable, matrix, wide, not "fast"'],
    [() => openInNode({ precision: "f64" }), "precision", "one of auto, f32, mixed"],
    [() => openInNode({ adapter: 0 }), "adapter", "a string, not 0"],
    [() => openInNode("wide"), undefined, "as an object"],
  ]) {
    const error = await open().catch((error) => error);
    assert.instance(error, InputError);
    assert.is(error.option, option);
    assert.match(error.message, message);
  }
});

test.run();
