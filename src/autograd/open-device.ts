import { describeAdapter, fullRequest } from "../gpu/adapter.js";
import { Device, type Host } from "../gpu/device.js";
import { chooseTuning, type Choice } from "../gpu/tuning.js";
import { AGREEMENT, disagreement } from "./self-test.js";

export interface DeviceOptions extends Choice {
  /** Asks for no optional feature and no raised limit, as the plainest browser would allow. */
  baseline?: boolean;
}

/** Opens a device on an adapter, with the kernels that suit it unless the options choose others. */
export async function openDevice(
  adapter: GPUAdapter,
  options: DeviceOptions = {},
  host?: Host,
): Promise<Device> {
  const gpu = await adapter.requestDevice(options.baseline ? {} : fullRequest(adapter));
  try {
    const facts = describeAdapter(adapter, gpu);
    const device = new Device(gpu, facts, chooseTuning(facts, options), host);
    // Subgroup matrices are experimental, so a driver must show that it has them right.
    const automatic = (options.core ?? "auto") === "auto";
    if (automatic && device.tuning.core === "matrix" && !(await kernelsWork(device))) {
      device.tuning = { ...device.tuning, core: "portable" };
    }
    return device;
  } catch (error) {
    gpu.destroy();
    host?.release?.();
    throw error;
  }
}

/** Whether the device's chosen kernels compile on it, and agree with those of another core. */
export async function kernelsWork(device: Device): Promise<boolean> {
  const error = await device.attempt(() => disagreement(device, device.tuning));
  return error !== undefined && error < AGREEMENT[device.tuning.precision];
}
