import { openDevice as openOnAdapter, type DeviceOptions } from "../autograd/open-device.js";
import type { Device } from "../gpu/device.js";
import { openAdapter } from "./drivers/dawn.js";
import { cachedTuning } from "./storage/tuning-cache.js";
import { napUntil } from "./drivers/waiting.js";

export interface NodeDeviceOptions extends DeviceOptions {
  /** Drops Dawn's bounds checks. Faster, but a faulty kernel of your own can then corrupt memory. */
  unchecked?: boolean;
}

/** Opens the best adapter on this machine. Call `destroy()` on the device when done. */
export async function openDevice(options: NodeDeviceOptions = {}): Promise<Device> {
  const { adapter, release } = await openAdapter({ unchecked: options.unchecked });
  const wait = adapter.info.isFallbackAdapter ? napUntil : undefined;
  const device = await openOnAdapter(adapter, options, { release, wait });
  device.tuning = (await cachedTuning(device)) ?? device.tuning;
  return device;
}
