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

/** The three causes have three different cures. */
function whyNoAdapter(): string {
  if (!isSecureContext)
    return "Browsers offer WebGPU only to pages from https://, localhost or a file. Save this page as a file, and open that.";
  if (!navigator.gpu)
    return "It has no WebGPU. Update it, or open this page in a current Chrome or Edge on a desktop or a laptop.";
  return (
    "It has WebGPU, but offers no adapter. Turn on graphics acceleration in its settings and restart it, or try another computer. " +
    "On Linux, Chrome may also need chrome://flags/#enable-unsafe-webgpu."
  );
}

export async function requestAdapter(): Promise<GPUAdapter> {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error(whyNoAdapter());
  return adapter;
}

/** Always a new device, so one that was lost is never used again. */
export async function openGpu(precision: Choice["precision"], host?: Host): Promise<Device> {
  const adapter = await requestAdapter();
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
