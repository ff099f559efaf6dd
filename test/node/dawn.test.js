import { spawnSync } from "node:child_process";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { openAdapter } from "#dist/node/drivers/dawn.js";
import { lavapipeDriver, swiftShaderDriver } from "#dist/node/drivers/files.js";

const test = suite("Dawn");
const when = (condition) => (condition ? test : test.skip);
const NO_CHOICE = { VK_DRIVER_FILES: undefined, VK_ICD_FILENAMES: undefined };

/** Opens, uses and releases an adapter three times, collecting garbage at every stage. */
const PROGRAM = `
  import { setTimeout } from "node:timers/promises";
  import { openAdapter } from "${import.meta.resolve("#dist/node/drivers/dawn.js")}";
  import { globals } from "${import.meta.resolve("webgpu")}";
  const collect = () => (gc(), setTimeout(1));
  const environment = process.env.VK_ICD_FILENAMES;
  for (const unchecked of [false, true, false]) {
    const { adapter, release } = await openAdapter({ unchecked });
    await collect();
    const device = await adapter.requestDevice();
    const { MAP_READ, COPY_DST } = globals.GPUBufferUsage;
    const buffer = device.createBuffer({ size: 4, usage: MAP_READ | COPY_DST });
    device.queue.writeBuffer(buffer, 0, Uint32Array.of(7));
    await collect();
    await buffer.mapAsync(globals.GPUMapMode.READ);
    console.log(JSON.stringify({
      value: new Uint32Array(buffer.getMappedRange())[0],
      architecture: adapter.info.architecture,
      leaks: "GPUBufferUsage" in globalThis || process.env.VK_ICD_FILENAMES !== environment,
    }));
    device.destroy();
    release();
    await collect();
  }
  console.error("done");`;

function runProgram(variables) {
  const flags = ["--expose-gc", "--input-type=module", "--eval", PROGRAM];
  const env = { ...process.env, ...variables };
  return spawnSync(process.execPath, flags, { env, encoding: "utf8", timeout: 60_000 });
}

/** The architecture of the adapter that the program got, once it is seen to have run cleanly. */
function architectureWith(variables) {
  const { status, stdout, stderr } = runProgram(variables);
  assert.equal({ status, stderr }, { status: 0, stderr: "done\n" });
  const rounds = stdout.trim().split("\n").map(JSON.parse);
  const { architecture } = rounds[0];
  assert.equal(rounds, Array(3).fill({ value: 7, architecture, leaks: false }));
  return architecture;
}

test("opens again and again with no variables set, silently, and lets the process end", () => {
  assert.type(architectureWith({ ...NO_CHOICE, XDG_RUNTIME_DIR: undefined }), "string");
});

when(lavapipeDriver())("prefers lavapipe to SwiftShader, even when the runtime folder is gone", () => {
  assert.is.not(architectureWith({ ...NO_CHOICE, XDG_RUNTIME_DIR: "/no/such/folder" }), "swiftshader");
});

for (const variable of Object.keys(NO_CHOICE)) {
  when(swiftShaderDriver())(`takes the driver in ${variable}`, () => {
    assert.is(architectureWith({ ...NO_CHOICE, [variable]: swiftShaderDriver() }), "swiftshader");
  });

  when(process.platform === "linux")(`takes no other driver when ${variable} is wrong`, () => {
    const { status, stderr } = runProgram({ ...NO_CHOICE, [variable]: "/no/such/driver.json" });
    assert.is(status, 1);
    assert.match(stderr, `${variable}=/no/such/driver.json`);
    assert.match(stderr, "lumengrad doctor --setup");
  });
}

test("offers subgroup matrices on the null backend", async () => {
  const { adapter, release } = await openAdapter({ backend: "null" });
  assert.is(adapter.info.device, "null-backend");
  assert.ok(adapter.features.has("chromium-experimental-subgroup-matrix"));
  release();
});

test.run();
