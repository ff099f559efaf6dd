// Memory really runs out here: SwiftShader reports it as a GPU does, once this process may map no more.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ProgramCache } from "#dist/gpu/program-cache.js";
import { ops, Tensor } from "#dist/index.js";
import { swiftShaderDriver } from "#dist/node/drivers/setup.js";
import { openDevice } from "#dist/node/index.js";
import { failureOf } from "../support/expect.js";

assert.ok(swiftShaderDriver(), "Install Chromium, which has SwiftShader.");
process.env.VK_DRIVER_FILES = process.env.VK_ICD_FILENAMES = swiftShaderDriver();

const limitMemory = (bytes) => execFileSync("prlimit", [`--pid=${process.pid}`, `--as=${bytes}:`]);

async function withRoomFor(bytes, work) {
  const device = await openDevice({ core: "portable" });
  // The driver starts its threads on first use.
  await ops.add(Tensor.zeros(device, [4, 2 ** 16])).read();
  const [, kilobytes] = /VmSize:\s+(\d+)/.exec(readFileSync("/proc/self/status", "utf8"));
  limitMemory(1024 * kilobytes + bytes);
  try {
    await work(device);
  } finally {
    limitMemory("unlimited");
    device.destroy();
  }
}

test("a batch whose inputs do not fit is cut, and the device then computes the right values", () =>
  withRoomFor(500e6, async (device) => {
    // 32 MiB of inputs a sample.
    const programs = new ProgramCache(device, (samples) => {
      Array.from({ length: 8 }, () => Tensor.zeros(device, [samples, 2 ** 20]));
      const ones = Tensor.from(device, [samples, 1], Array(samples).fill(1));
      return ops.add(ones, ones).keep();
    });
    const size = await programs.largestMicroBatch(32, (samples) => [samples]);
    assert.ok(size <= 8, `${size} samples cannot have fitted`);
    programs.get(size).run();
    assert.equal([...(await programs.get(size).outputs.read())], Array(size).fill(2));
  }));

test("weights that do not fit give a plain message", () =>
  withRoomFor(500e6, async (device) => {
    const weights = Array.from({ length: 16 }, () => Tensor.zeros(device, [2 ** 24]));
    const programs = new ProgramCache(device, () => ops.add(weights.at(-1)));
    const message = await failureOf(() => programs.largestMicroBatch(2, (samples) => [samples]));
    assert.match(message, /^The GPU has too little free memory for the \d+ MB [^\n]*$/);
  }));

test.run();
