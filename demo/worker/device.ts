import { openDevice } from "../../src/autograd/open-device.js";
import { InputError } from "../../src/errors.js";
import type { Device, Host } from "../../src/gpu/device.js";
import { CORES, type Choice } from "../../src/gpu/tuning.js";

/** The page names its workers after the core that its address asks for. */
export function chosenCore(): Choice["core"] {
  const core = [...CORES, "auto" as const].find((known) => known === self.name);
  if (core) return core;
  throw new InputError(`?core=${self.name} names no core. Use auto, ${CORES.join(", ")}.`);
}

/** Always a new device, so one that was lost is never used again. */
export async function openGpu(precision: Choice["precision"], host?: Host): Promise<Device> {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) {
    throw new Error(
      "This browser offers no WebGPU adapter. Use a current Chrome, Edge, Safari or Firefox, with graphics acceleration turned on in its settings, or train with the command line.",
    );
  }
  const core = chosenCore();
  // The matrix core may exist only for f16.
  return openDevice(adapter, { core, precision: core === "matrix" ? "auto" : precision }, host);
}

export async function onGpu<T>(
  precision: Choice["precision"],
  work: (device: Device) => T | Promise<T>,
): Promise<T> {
  const device = await openGpu(precision);
  try {
    return await work(device);
  } finally {
    device.destroy();
  }
}

export function describeAdapter(): Promise<{ name: string; software: boolean }> {
  return onGpu("f32", ({ adapter: { name, software } }) => ({ name, software }));
}
