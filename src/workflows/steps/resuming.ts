// Which kernels a run that has begun goes on with.
import { kernelsWork } from "../../autograd/open-device.js";
import { InputError, option } from "../../errors.js";
import type { Device } from "../../gpu/device.js";
import { chooseTuning, type Tuning } from "../../gpu/tuning.js";
import { isFinished } from "../../train/run.js";
import type { RunFolder } from "../folders/run-folder.js";
import type { DeviceChoice } from "./device.js";

/** A software adapter's kernels are slow on a GPU, so a run leaves them behind unless it names its core. */
export async function movesToGpu(
  device: Device,
  folder: RunFolder,
  { core = "auto" }: DeviceChoice,
): Promise<boolean> {
  const { record } = folder;
  if (!record || device.adapter.software || core !== "auto") return false;
  return record.software && !isFinished(await folder.readLog(), record.recipe);
}

/**
 * Any other run keeps the kernels that it recorded. Gives the kernels to claim its folder with, so that asking for
 * others makes it a different run.
 */
export async function pinKernels(device: Device, folder: RunFolder, choice: DeviceChoice): Promise<Tuning> {
  const { adapter, kernels, recipe } = folder.record!;
  const { core = "auto", precision = "auto" } = choice;
  const own = device.tuning;
  if (!["auto", kernels.core].includes(core) || !["auto", kernels.precision].includes(precision)) return own;
  device.tuning = kernels;
  if (offers(device, kernels) && (adapter === device.adapter.name || (await kernelsWork(device))))
    return kernels;
  device.tuning = own;
  // A finished run is only scored, which any kernels can do.
  if (isFinished(await folder.readLog(), recipe)) return kernels;
  throw new InputError(
    `This run began on ${adapter} (${kernels.core} core, ${kernels.precision}), and needs those kernels. Resume it there, or choose another ${option("out")}.`,
  );
}

function offers({ adapter }: Device, kernels: Tuning): boolean {
  try {
    chooseTuning(adapter, kernels);
    return true;
  } catch {
    return false;
  }
}
