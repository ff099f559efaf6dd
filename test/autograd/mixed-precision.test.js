import * as assert from "uvu/assert";
import { defineKernel, ops, Optimizer, Parameters, Tape, Tensor } from "#dist/index.js";
import { deviceSuite } from "../support/devices.js";

const options = { core: "portable", precision: "mixed" };
const test = deviceSuite("mixed precision", options);

const oneWeight = (device, value) =>
  new Parameters(device, new Map([["weight", { shape: [1, 1], values: Float32Array.of(value) }]]));
const times = (x, weight) => ops.cast(ops.linear(ops.cast(x, "f16"), { weight }), "f32");

test("products read the f16 weights, which follow every way of changing the f32 ones", async ({ device }) => {
  const parameters = oneWeight(device, 2);
  const weight = parameters.get("weight");
  const one = Tensor.from(device, [1, 1], [1]);
  const program = device.compile(() => times(one, weight).keep());
  const product = async () => (program.run(), (await program.outputs.read())[0]);
  assert.is(program.dispatches.find(({ label }) => label === "linear").variant.constants.b_t, "f16");
  assert.is(await product(), 2);

  weight.write([3]);
  assert.is(await product(), 3);
  parameters.write(new Map([["weight", { shape: [1, 1], values: Float32Array.of(4) }]]));
  assert.is(await product(), 4);

  const doubling = await defineKernel(
    "doubling",
    "var<storage, read_write> x: array<vec4f>;\nfn run(group: u32, lane: u32) { x[0] *= 2; }",
  );
  device.launch(doubling, { bind: { x: weight }, groups: 1, workgroup: 1 });
  assert.is(await product(), 8);

  const optimizer = new Optimizer(parameters, { kind: "sgd" });
  weight.gradient.write(await optimizer.lossScale.read());
  optimizer.step(1);
  assert.is(await product(), 7);
  assert.not.ok(
    optimizer.update.dispatches.some(({ label }) => label === "copy"),
    "the update writes both",
  );
});

test.run();

const saturating = deviceSuite("where f16 saturates, as on Direct3D", options);

saturating("an overflow still skips the step", async ({ device }) => {
  // Every narrowing gives the largest f16 for a finite value beyond it.
  const { gpu } = device;
  const create = gpu.createShaderModule.bind(gpu);
  const SATURATE = `fn saturated(value: vec4f) -> vec4<f16> {
    let finite = (bitcast<vec4u>(value) & vec4u(0x7f800000)) != vec4u(0x7f800000);
    return vec4<f16>(select(value, clamp(value, vec4f(-65504), vec4f(65504)), finite));
  }`;
  let mocked = 0;
  gpu.createShaderModule = ({ code, label }) => {
    if (!code.includes("vec4<f16>(")) return create({ code, label });
    mocked++;
    return create({ label, code: code.replaceAll("vec4<f16>(", "saturated(") + SATURATE });
  };

  const parameters = oneWeight(device, 2);
  const optimizer = new Optimizer(parameters, { kind: "sgd" });
  const tape = new Tape(device);
  const x = Tensor.from(device, [1, 1], [1e-3]);
  // The gradient of the f16 product is 100 times the loss scale.
  const loss = tape.record(() => ops.sum(times(x, parameters.get("weight")), 0, 100));
  tape.backward(loss, optimizer.lossScale);
  optimizer.step(1);
  assert.equal([await optimizer.skippedSteps(), ...(await parameters.get("weight").read())], [1, 2]);
  assert.ok(mocked > 0);
});

saturating.run();
