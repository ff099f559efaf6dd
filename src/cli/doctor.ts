import type { Command } from "commander";
import { AGREEMENT, disagreement } from "../autograd/self-test.js";
import type { Device } from "../gpu/device.js";
import type { Choice } from "../gpu/tuning.js";
import { setUpDriver } from "../node/drivers/setup.js";
import { formatBytes, say } from "./progress.js";
import { onDevice, printJson, withDeviceFlags } from "./common.js";

export function doctorCommand(program: Command): void {
  const command = program
    .command("doctor")
    .description("show the adapter and the chosen kernels, and test them")
    .option("--setup", "install a software driver if there is no usable GPU");
  withDeviceFlags(command)
    .option("--json", "print the findings as JSON")
    .action(async (flags: Choice & { setup?: boolean; json?: boolean }) => {
      if (flags.setup) await setUpDriver(say);
      await onDevice(flags, (device) => examine(device, flags.json));
    });
}

async function examine(device: Device, json?: boolean): Promise<void> {
  const { adapter, tuning, gpu } = device;
  const error = await disagreement(device, tuning);
  const selfTest = { passed: error < AGREEMENT[tuning.precision], error, limit: AGREEMENT[tuning.precision] };
  const fragments = adapter.fragments.map(({ operand, M, N, K }) => `${operand} ${M}×${N}×${K}`);
  const lines = {
    adapter: `${adapter.name}${adapter.software ? " (software)" : ""}`,
    f16: adapter.f16 ? "yes" : "no",
    subgroups: adapter.subgroupSize ? `up to ${adapter.subgroupSize} wide` : "no",
    matrices: fragments.join(", ") || "no",
    timestamps: adapter.timestamps ? "yes" : "no",
    "largest tensor": formatBytes(gpu.limits.maxStorageBufferBindingSize),
    core: `${tuning.core} ${JSON.stringify(tuning.tiles[tuning.core])}`,
    precision: tuning.precision,
    "self-test": `${selfTest.passed ? "passed" : "FAILED"}: two cores differ by ${error.toExponential(1)} on a Transformer block`,
  };
  if (json) printJson({ adapter, ...tuning, selfTest });
  else for (const [name, value] of Object.entries(lines)) console.log(name.padEnd(16) + value);
  if (!selfTest.passed)
    throw new Error("This driver computes wrong results. Update it, or try another --core.");
}
