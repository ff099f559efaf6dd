import { basename } from "node:path";
import type { Command } from "commander";
import { selfTestFailure } from "../autograd/self-test.js";
import type { Device } from "../gpu/device.js";
import type { NodeDeviceOptions } from "../node/device.js";
import { labelOf, type ListedAdapter } from "../node/drivers/choice.js";
import { listAdapters } from "../node/drivers/dawn.js";
import { installOpenSlide } from "../node/drivers/openslide.js";
import { setUpDriver } from "../node/drivers/setup.js";
import { openSlideVersion } from "../node/images/slides/openslide.js";
import { trainingSelfTest } from "../train/self-test.js";
import { choiceSchema } from "../workflows/steps/device.js";
import { onDevice, printJson } from "./common.js";
import { withFlags } from "./flags.js";
import { formatBytes, say } from "./progress.js";

const NAME_WIDTH = 16;

export function doctorCommand(program: Command): void {
  const command = program
    .command("doctor")
    .description("list the adapters, show the one in use and its kernels, and test them")
    .option(
      "--setup",
      "install OpenSlide, a software driver if there is no usable GPU, and what an old Linux lacks",
    );
  withFlags(command, choiceSchema.shape)
    .option("--json", "print the findings as JSON")
    .action(async (flags: NodeDeviceOptions & { setup?: boolean; json?: boolean }) => {
      if (flags.setup) await setUpDriver(say);
      // Most users have no slide that needs it, so they can go on without it.
      if (flags.setup) await installOpenSlide(say).catch((error: Error) => say(error.message));
      // These come first, since they are wanted most when none can be opened.
      const adapters = await listAdapters();
      if (!flags.json) for (const adapter of adapters) print("available", describe(adapter));
      await onDevice(flags, (device) => examine(device, adapters, flags.json));
    });
}

function print(name: string, value: string): void {
  console.log(name.padEnd(NAME_WIDTH) + value);
}

function describe(adapter: ListedAdapter): string {
  const kind = adapter.software ? ", software" : adapter.matrices ? ", with tensor cores" : "";
  return labelOf(adapter) + kind;
}

async function examine(device: Device, adapters: ListedAdapter[], json?: boolean): Promise<void> {
  const { adapter, tuning, gpu } = device;
  const selfTest = await trainingSelfTest(device);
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
    OpenSlide: openSlideVersion() ?? "no; --setup gets it, for NDPI, MRXS and DICOM slides",
    "self-test": `${selfTest.passed ? "passed" : "FAILED"}: it differs from the known answers by ${selfTest.error.toExponential(1)}`,
  };
  // This is pasted into bug reports, and a driver's folder may be named after its user.
  const listed = adapters.map(({ source: { backend, driver }, ...facts }) => ({
    ...facts,
    backend,
    driver: driver && basename(driver),
  }));
  if (json) printJson({ adapter, ...tuning, selfTest, adapters: listed });
  else for (const [name, value] of Object.entries(lines)) print(name, value);
  if (!selfTest.passed) throw selfTestFailure(device, selfTest);

  const better = adapters.find(({ software, matrices }) => matrices && !software);
  if (better && fragments.length === 0) say(`For tensor cores, pass --adapter "${labelOf(better)}".`);
}
