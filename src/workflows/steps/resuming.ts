// Which kernels a run that has begun goes on with.
import { kernelsWork } from "../../autograd/open-device.js";
import { InputError, option } from "../../errors.js";
import type { Device } from "../../gpu/device.js";
import { chooseTuning } from "../../gpu/tuning.js";
import { isFinished } from "../../train/run.js";
import type { RunFolder } from "../folders/run-folder.js";
import type { RunRecord } from "../folders/run-record.js";
import type { DeviceChoice } from "./device.js";

/** A software adapter's kernels are slow on a card, so a run leaves them behind unless it names its core. */
export async function movesToCard(
  device: Device,
  folder: RunFolder,
  { core = "auto" }: DeviceChoice,
): Promise<boolean> {
  const { record } = folder;
  if (!record || device.adapter.software || core !== "auto") return false;
  // Older records do not say, but only a software adapter chose the wide core by itself.
  const onSoftware = record.software ?? record.kernels.core === "wide";
  return onSoftware && !isFinished(await folder.readLog(), record.recipe);
}

/** Any other run keeps the kernels that it recorded. Asking for others makes it a different run. */
export async function pinKernels(device: Device, record: RunRecord, choice: DeviceChoice): Promise<void> {
  const { adapter, kernels } = record;
  const { core = "auto", precision = "auto" } = choice;
  if (!["auto", kernels.core].includes(core) || !["auto", kernels.precision].includes(precision)) return;
  const refusal = `This run began on ${adapter} (${kernels.core} core, ${kernels.precision}), and needs those kernels. Resume it there, or choose another ${option("out")}.`;
  try {
    chooseTuning(device.adapter, kernels);
  } catch (cause) {
    throw new InputError(refusal, { cause });
  }
  device.tuning = kernels;
  if (adapter !== device.adapter.name && !(await kernelsWork(device))) throw new InputError(refusal);
}
