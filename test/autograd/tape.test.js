import * as assert from "uvu/assert";
import { defineKernel, differentiate, ops, Parameters, Tape, Tensor } from "#dist/index.js";
import { deviceSuite } from "../support/devices.js";

const test = deviceSuite("tape");
const values = async (tensor) => [...(await tensor.read())];
const weight = (...entries) => ({ shape: [2, 2], values: Float32Array.from(entries) });

test("a watched tensor in the middle keeps its own gradient while earlier ones grow", async ({ device }) => {
  const tape = new Tape(device);
  const [x, unused] = [3, 4].map((value) => tape.watch(Tensor.from(device, [1], [value])));
  let middle;
  const y = tape.record(() => ops.add((middle = tape.watch(ops.add(x, x))), middle, x));
  const gradients = tape.backward(y);
  assert.equal(await Promise.all([middle, x, unused].map((tensor) => values(gradients.get(tensor)))), [
    [2],
    [5],
    [0],
  ]);
});

test("parameters' gradients add up over passes, and a frozen layer costs no backward work", async ({
  device,
}) => {
  const weights = new Map([
    ["frozen", weight(1, 2, 3, 4)],
    ["trained", weight(1, 0, 0, 1)],
  ]);
  const parameters = new Parameters(device, weights, { frozen: (name) => name === "frozen" });
  const program = device.compile(() => {
    const tape = new Tape(device);
    const layer = (x, name) => ops.linear(x, { weight: parameters.get(name) });
    const y = tape.record(() => layer(layer(Tensor.from(device, [1, 2], [1, 1]), "frozen"), "trained"));
    tape.backward(y, Tensor.from(device, [1, 2], [1, 10]));
  });
  assert.equal(
    program.dispatches.map(({ label }) => label),
    ["linear", "linear", ...(device.tuning.core === "wide" ? ["transpose"] : []), "weight gradient"],
  );
  program.run();
  program.run();
  assert.equal(await values(parameters.get("trained").gradient), [6, 14, 60, 140]);
  assert.is(parameters.get("frozen").gradient, undefined);
});

test("attention's memory grows with the tokens, not with their square", ({ device }) => {
  const [short, long] = [280, 16 * 280].map(
    (tokens) =>
      device.compile(() => {
        const tape = new Tape(device);
        const qkv = tape.watch(Tensor.zeros(device, [1, tokens, 48]));
        tape.backward(
          tape.record(() => ops.attention(qkv, 2)),
          Tensor.zeros(device, [1, tokens, 16]),
        );
      }).scratchBytes,
  );
  assert.is(long, 16 * short);
});

test("an op of one's own, with its own kernel, is differentiated like any other", async ({ device }) => {
  const kernel = await defineKernel(
    "multiply",
    `struct Params { count: u32, scale: f32 }
     var<uniform> params: Params;
     var<storage, read> a: array<vec4f>;
     var<storage, read> b: array<vec4f>;
     var<storage, read_write> y: array<vec4f>;
     fn run(group: u32, lane: u32) {
       let at = group * WORKGROUP + lane;
       if at < params.count { y[at] = params.scale * a[at] * b[at]; }
     }`,
  );
  const multiply = (a, b, scale) => {
    const [y, count] = [Tensor.empty(device, a.shape), a.rows * a.quads];
    device.launch(kernel, { bind: { a, b, y }, params: { count, scale }, threads: count });
    return y;
  };
  const square = (x) =>
    differentiate(multiply(x, x, 1), [x], (dy, gradients) => gradients.add(x, multiply(x, dy, 2)));

  const tape = new Tape(device);
  const x = tape.watch(Tensor.from(device, [3, 1], [1, 2, 3]));
  const loss = tape.record(() => ops.sum(square(x), 0));
  assert.equal([await values(loss), await values(tape.backward(loss).get(x))], [[14], [2, 4, 6]]);
});

test("errors name both shapes", ({ device }) => {
  const zeros = (...shape) => Tensor.zeros(device, shape);
  assert.throws(
    () => ops.linear(zeros(2, 3), { weight: zeros(5, 4) }),
    /\[2, 3\] must be \[5, 3\], not \[5, 4\]/,
  );
  assert.throws(() => ops.add(zeros(2, 3), zeros(3, 2)), /must be \[2, 3\], not \[3, 2\]/);
  assert.throws(() => ops.reshape(zeros(2, 3), [7]), /\[2, 3\] cannot become \[7\]/);
  assert.throws(() => ops.attention(zeros(1, 5, 30), 4), /\[1, 5, 30\] is not 3 × 4 heads/);
  assert.throws(() => ops.crossEntropy(zeros(2, 3), zeros(2)), /labels must be u32, not f32/);
  assert.throws(() => zeros(2, 0), /positive whole numbers, not \[2, 0\]/);
});

test("dropout drops at its rate, and differently for each key and stream", async ({ device }) => {
  const ones = Tensor.from(device, [2, 20_000], new Float32Array(40_000).fill(1));
  const keys = Tensor.from(device, [2], [0, 1], "u32");
  const [first, second] = await Tensor.readAll(
    [0, 1].map((stream) => ops.dropout(ones, { rate: 0.1, keys, stream })),
  );
  const share = (dropped) =>
    first.subarray(0, 20_000).filter((value, at) => value === 0 && dropped(at)).length / 20_000;
  // Each bound is four standard deviations.
  assert.ok(Math.abs(share(() => true) - 0.1) < 0.0085);
  assert.ok(Math.abs(share((at) => first[20_000 + at] === 0) - 0.01) < 0.0028);
  assert.ok(Math.abs(share((at) => second[at] === 0) - 0.01) < 0.0028);
});

test.run();
