// A software adapter takes about a minute to compile a job's kernels, so one device serves all of its jobs.
import type { Device, Host } from "../../../src/gpu/device.js";
import { openGpu } from "../device.js";

let kept: Device | undefined;

/** Nothing on a real GPU, where each job opens a device in its own precision and gives its memory back. */
export async function keptDevice(host: Host): Promise<Device | undefined> {
  if (kept) return kept;
  // A job that needs a device says why there is none.
  const device = await openGpu("auto", host).catch(() => undefined);
  if (!device?.adapter.software || device.tuning.precision !== "f32") {
    device?.destroy();
    return undefined;
  }
  // A device that has failed stays so.
  const forget = (): void => {
    if (kept === device) kept = undefined;
  };
  device.gpu.addEventListener("uncapturederror", forget);
  void device.gpu.lost.then(forget);
  return (kept = device);
}
