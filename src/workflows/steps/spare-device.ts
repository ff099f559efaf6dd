// A device that waits for a job's next run with its kernels compiled: one that opened while the images were being
// read, or the one that the run before used.
import type { Device } from "../../gpu/device.js";
import { compileAhead } from "../../train/compile-ahead.js";
import type { Design } from "../../train/design.js";
import type { Platform } from "../platform.js";
import type { DeviceChoice } from "./device.js";

/** Data that is read or refused sooner than this waits for no compiling. */
const DELAY_MS = 1000;

export class SpareDevice {
  private readonly stop = new AbortController();
  private timer?: ReturnType<typeof setTimeout>;
  private waiting?: { choice: DeviceChoice; device: Promise<Device | undefined> };

  constructor(private readonly platform: Platform) {}

  /** Unless the device is asked for first, soon opens it and compiles the design's kernels. */
  prepare({ core, adapter }: DeviceChoice, design: Design): void {
    const choice = { core, adapter, precision: design.recipe.precision };
    this.timer = setTimeout(() => (this.waiting = { choice, device: this.open(choice, design) }), DELAY_MS);
  }

  keep(choice: DeviceChoice, device: Device): void {
    this.waiting = { choice, device: Promise.resolve(device) };
  }

  /** Gives the device away if it is what `choice` would open, and otherwise closes it. */
  async take(choice?: DeviceChoice): Promise<Device | undefined> {
    clearTimeout(this.timer);
    this.stop.abort();
    const { waiting } = this;
    this.waiting = undefined;
    const device = await waiting?.device;
    if (!device || (choice && serves(device, waiting!.choice, choice))) return device;
    device.destroy();
    return undefined;
  }

  async close(): Promise<void> {
    await this.take();
  }

  private async open(choice: DeviceChoice, design: Design): Promise<Device | undefined> {
    let device: Device | undefined;
    try {
      device = await this.platform.openDevice(choice);
      await compileAhead(device, design, this.stop.signal);
      return device;
    } catch {
      // The run meets the same failure on a device of its own, and reports it there.
      device?.destroy();
      return undefined;
    }
  }
}

/** All of a job's choices name the same adapter and core. */
function serves({ tuning }: Device, opened: DeviceChoice, { precision = "auto" }: DeviceChoice): boolean {
  return precision === (opened.precision ?? "auto") || precision === tuning.precision;
}
