// How work is cut up to stay clear of a watchdog.
import * as assert from "uvu/assert";
import { Pace } from "#dist/gpu/pace.js";
import { ops, Tensor } from "#dist/index.js";
import { cases } from "../autograd/cases.js";
import { checkOp, compileCase } from "../autograd/check-op.js";
import { deviceSuite } from "../support/devices.js";

const test = deviceSuite("submissions", { core: "portable", precision: "f32", baseline: true });

test("a submission holds a tenth of a second at the speed last seen, and little before any is", () => {
  let now = 0;
  const pace = new Pace(() => now);
  const after = (work, ms) => {
    pace.submitted(work);
    const onDone = pace.watch();
    now += ms;
    onDone();
    return pace.workPerSubmission;
  };
  assert.is(pace.workPerSubmission, 1e10);
  assert.is(after(1e12, 20), 5e12);
  assert.is(after(1e6, 500), 5e12, "a small job says nothing of the speed");
  assert.is(after(1e12, 2000), 5e10);
  assert.is(after(1e12, 1e6), 1e10);
});

test("a program is submitted in as many pieces as the pace asks", async ({ device }) => {
  const x = Tensor.from(device, [4], [1, 2, 3, 4]);
  const program = device.compile(() => ops.add(ops.add(ops.add(x, x), x), x).keep());
  const sizesAt = (dispatches) => {
    const [{ work }] = program.commands();
    const sizes = [];
    const usual = device.pace;
    device.pace = { workPerSubmission: dispatches * work, submitted: (sum) => sizes.push(sum / work) };
    program.run();
    device.pace = usual;
    return sizes;
  };
  assert.equal([sizesAt(0), sizesAt(2), sizesAt(9)], [[1, 1, 1], [2, 1], [3]]);
  assert.equal([...(await program.outputs.read())], [4, 8, 12, 16]);
});

test("a long dispatch is split, and gives the same results", async ({ device }) => {
  const testCase = cases.find(({ name }) => name.startsWith("linear 197"));
  const usual = device.dispatchLimit;
  const products = () => compileCase(device, testCase).dispatches.filter(({ label }) => label === "linear");
  const [whole] = products();
  device.dispatchLimit = whole.flops / 4;
  try {
    assert.ok(products().length >= 4 && products().every(({ flops }) => flops <= device.dispatchLimit));
    await checkOp(device, testCase, { spread: true });
  } finally {
    device.dispatchLimit = usual;
  }
});

test("kernels compile side by side, once each, with progress", async ({ device }) => {
  const seen = [];
  device.onCompile = (done, total) => seen.push([done, total]);
  const x = Tensor.from(device, [1, 2], [-1, 1]);
  const program = device.compile(() => ops.relu(ops.gelu(ops.relu(x))).keep());
  await program.reserve();
  await program.reserve();
  device.onCompile = undefined;
  assert.equal(seen, [
    [1, 2],
    [2, 2],
  ]);
});

test("large batches of pixels arrive in order, through the queue and then through reused buffers", async ({
  device,
}) => {
  const pixels = Tensor.zeros(device, [2 ** 20], "u32");
  const piecesOf = (value, length) =>
    [0, 1].map((extra) => new Uint32Array(length + 1).fill(value + extra).subarray(1));
  for (const [value, length] of [2 ** 18, 2 ** 18, 2 ** 17, 2 ** 19, 2 ** 19].entries()) {
    device.write(pixels, piecesOf(99, length));
    device.write(pixels, piecesOf(value, length));
    const read = await pixels.read();
    assert.equal(
      [0, length - 1, length, 2 * length - 1].map((at) => read[at]),
      [value, value, value + 1, value + 1],
    );
  }
  assert.ok(device.uploader.mapped.length > 0 && device.uploader.buffers <= 3);
});

test.run();
