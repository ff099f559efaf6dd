import {
  checkDeviceOptions,
  DEVICE_OPTIONS,
  openDevice as openOnAdapter,
  type DeviceOptions,
} from "../autograd/open-device.js";
import { isSoftware } from "../gpu/adapter.js";
import type { Device } from "../gpu/device.js";
import { openAdapter } from "./drivers/dawn.js";
import { napUntil } from "./drivers/waiting.js";
import { cachedTuning } from "./storage/tuning-cache.js";

export interface NodeDeviceOptions extends DeviceOptions {
  /** Drops Dawn's bounds checks. Faster, but a faulty kernel of your own can then corrupt memory. */
  unchecked?: boolean;
  /** Words from an adapter's name, vendor or backend, such as "4090" or "vulkan", or "software". */
  adapter?: string;
}

/** Opens the best adapter on this machine. Call `destroy()` on the device when done. */
export async function openDevice(options: NodeDeviceOptions = {}): Promise<Device> {
  checkDeviceOptions(options, { ...DEVICE_OPTIONS, unchecked: [true, false], adapter: "string" });
  const { adapter, release } = await openAdapter({ unchecked: options.unchecked, adapter: options.adapter });
  const wait = isSoftware(adapter.info) ? napUntil : undefined;
  const host = { release, wait, reportsOutOfMemory: process.platform === "linux" };
  const device = await openOnAdapter(adapter, options, host);
  device.tuning = (await cachedTuning(device, options)) ?? device.tuning;
  return device;
}
