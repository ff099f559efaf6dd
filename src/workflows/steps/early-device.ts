// A device that opens, and compiles a new run's kernels, while the job is still reading its images.
import type { Device } from "../../gpu/device.js";
import { compileAhead } from "../../train/compile-ahead.js";
import type { Design } from "../../train/design.js";
import type { Platform } from "../platform.js";
import type { DeviceChoice } from "./device.js";

/** Data that is read or refused sooner than this waits for no compiling. */
const DELAY_MS = 1000;

export class EarlyDevice {
  private readonly stop = new AbortController();
  private readonly timer: ReturnType<typeof setTimeout>;
  private ready?: Promise<Device | undefined>;

  constructor(platform: Platform, { core, adapter }: DeviceChoice, design: Design) {
    const choice = { core, adapter, precision: design.recipe.precision };
    this.timer = setTimeout(() => (this.ready = this.open(platform, choice, design)), DELAY_MS);
  }

  /** Gives the device away, once, if it has been opened. What is not yet compiled is left to its first use. */
  async take(): Promise<Device | undefined> {
    clearTimeout(this.timer);
    this.stop.abort();
    const { ready } = this;
    this.ready = undefined;
    return ready;
  }

  async close(): Promise<void> {
    (await this.take())?.destroy();
  }

  private async open(platform: Platform, choice: DeviceChoice, design: Design): Promise<Device | undefined> {
    let device: Device | undefined;
    try {
      device = await platform.openDevice(choice);
      await compileAhead(device, design, this.stop.signal);
      return device;
    } catch {
      // The run meets the same failure on a device of its own, and reports it there.
      device?.destroy();
      return undefined;
    }
  }
}
