import * as assert from "uvu/assert";
import { kernelsWork } from "#dist/autograd/open-device.js";
import { Device } from "#dist/gpu/device.js";
import { ProgramCache } from "#dist/gpu/program-cache.js";
import { defineKernel, ops, Tensor } from "#dist/index.js";
import { openDevice } from "#dist/node/index.js";
import { deviceSuite, withTuning } from "../support/devices.js";
import { expectClose, failureOf } from "../support/expect.js";

const test = deviceSuite("device", { core: "portable", precision: "f32", baseline: true });

/** Triples its input, through two intermediate values. */
function tripling(device, length) {
  return device.compile(() => {
    const x = Tensor.zeros(device, [length]);
    const doubled = ops.add(x, x);
    return { x, doubled, y: ops.add(ops.add(doubled), x).keep() };
  });
}

test("a program replays with new data, also after a larger one has replaced the scratch memory", async ({
  device,
}) => {
  const [small, large] = [tripling(device, 3), tripling(device, 5000)];
  for (const value of [1, 2]) {
    small.outputs.x.write([value, 0, -value]);
    small.run();
    large.run();
    assert.equal([...(await small.outputs.y.read())], [3 * value, 0, -3 * value]);
  }
  assert.match(await failureOf(() => small.outputs.doubled.read()), /Call keep\(\)/);
  small.dispose();
  assert.match(await failureOf(() => small.outputs.y.read()), /disposed/);
});

test("a write lands after the ops before it", async ({ device }) => {
  const x = Tensor.from(device, [1], [1]);
  const before = ops.add(x, x);
  x.write([5]);
  assert.equal(
    (await Tensor.readAll([before, ops.add(x, x)])).map(([value]) => value),
    [2, 10],
  );
});

test("a buffer that a variant never touches may be left unbound, however the kernel names it", async ({
  device,
}) => {
  const kernel = await defineKernel(
    "optional",
    `var<storage, read> plain: array<vec4f>;
    var<storage, read> measured: array<vec4f>;
    var<storage, read> indexed: array<vec4f>;
    var<storage, read_write> y: array<vec4f>;
    fn run(group: u32, lane: u32) {
      y[lane] = vec4f(7);
      if ALL { y[lane] += plain[lane] * indexed[3] * f32(arrayLength(&measured)); }
    }`,
  );
  const y = Tensor.zeros(device, [1]);
  const bind = { plain: undefined, measured: undefined, indexed: undefined, y };
  const program = device.compile(() =>
    device.launch(kernel, { bind, constants: { ALL: false }, groups: 1, workgroup: 1 }),
  );
  program.run();
  assert.equal([...(await y.read())], [7]);
});

test("a scope frees its tensors", async ({ device }) => {
  const before = device.memory.liveBytes;
  await device.scope(() => ops.softmax(Tensor.zeros(device, [100, 100])).read());
  assert.is(device.memory.liveBytes, before);
});

test("a grid one past 65,535 workgroups covers every row", async ({ device }) => {
  const rows = 65_536;
  const logits = Tensor.from(
    device,
    [rows, 2],
    Float32Array.from({ length: 2 * rows }, (_, at) => (at % 2 ? 0 : (at / 2) % 5)),
  );
  const program = device.compile(() => ops.softmax(logits).keep());
  assert.ok(program.commands()[0].dispatch.groups > device.gridLimit && device.gridLimit === 65_535);
  program.run();
  const firsts = (await program.outputs.read()).filter((_, at) => at % 2 === 0);
  expectClose(
    firsts,
    Array.from({ length: rows }, (_, row) => 1 / (1 + Math.exp(-(row % 5)))),
    1e-6,
  );
});

test("a batch whose tensors pass the binding limit is cut until they fit", async ({ device }) => {
  // 12 MiB a sample, against 128 MiB.
  const programs = new ProgramCache(device, (samples) =>
    ops.softmax(Tensor.zeros(device, [samples, 3 * 2 ** 20])),
  );
  assert.is(await programs.largestMicroBatch(20, (samples) => [samples]), 10);
  programs.dispose();
  device.memory.freeScratch();
});

test("where running out of memory goes unreported, a batch is cut to a budget", async ({ device }) => {
  const budgetOf = (software, host) =>
    new Device(device.gpu, { software }, device.tuning, host).scratchBudget;
  const reporting = { reportsOutOfMemory: true };
  assert.equal(
    [budgetOf(false), budgetOf(true, reporting), budgetOf(false, reporting)],
    [2 ** 31, 2 ** 31, Infinity],
  );

  // 1 MiB of working memory a sample.
  const programs = new ProgramCache(device, (samples) =>
    ops.softmax(Tensor.zeros(device, [samples, 2 ** 18])),
  );
  const { scratchBudget } = device;
  const sizes = [];
  for (device.scratchBudget of [5 * 2 ** 20, 1])
    sizes.push(await programs.largestMicroBatch(16, (samples) => [samples]));
  device.scratchBudget = scratchBudget;
  programs.dispose();
  device.memory.freeScratch();
  assert.equal(sizes, [4, 1]);
});

test("a batch is also cut when the GPU runs out of memory", async ({ device }) => {
  // A software adapter never runs out, so its report is stood in for.
  const { popErrorScope } = device.gpu;
  device.gpu.popErrorScope = async () => {
    const error = await popErrorScope.call(device.gpu);
    return device.memory.liveBytes > budget ? new Error("out of memory") : error;
  };
  const budget = device.memory.liveBytes + 10 * 2 ** 20;
  const programs = new ProgramCache(device, (samples) =>
    ops.softmax(Tensor.zeros(device, [samples, 2 ** 18])),
  );
  const size = await programs
    .largestMicroBatch(16, (samples) => [samples])
    .finally(() => delete device.gpu.popErrorScope);
  assert.is(size, 4);
});

test("a GPU error fails the next read, on that device alone", async ({ device }) => {
  const other = await openDevice();
  const broken = await defineKernel(
    "broken",
    "var<storage, read_write> y: array<f32>;\nfn run(group: u32, lane: u32) { y[0] = nothing; }",
  );
  const y = Tensor.zeros(other, [1]);
  other.launch(broken, { bind: { y }, threads: 1 });
  assert.match(await failureOf(() => y.read()), /The GPU reported an error.*nothing/s);
  other.destroy();
  assert.equal([...(await Tensor.from(device, [1], [7]).read())], [7]);
});

test("a lost device fails the read that was under way, and says so", async () => {
  const other = await openDevice();
  const reading = Tensor.zeros(other, [1]).read();
  other.gpu.destroy();
  assert.match(await failureOf(() => reading), /^The GPU was lost \(.*\), as it is when its driver restarts/);
  other.destroy();
});

test.run();

const matrix = deviceSuite("the check before auto takes the matrix core", {
  core: "matrix",
  precision: "mixed",
});

matrix(
  "it passes a sound core, and fails one that does not compile without harm to the device",
  async ({ device }) => {
    const { tiles } = device.tuning;
    const impossible = {
      ...device.tuning,
      tiles: { ...tiles, matrix: { ...tiles.matrix, subgroups: [64, 64] } },
    };
    assert.is(await withTuning(device, impossible, () => kernelsWork(device)), false);
    assert.is(await kernelsWork(device), true);
  },
);

matrix.run();
