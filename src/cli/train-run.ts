// One run, from its plan to its folder: what `train` does once, and `study` for each variant and fold.
import { resolve } from "node:path";
import { kernelsWork } from "../autograd/open-device.js";
import { InputError } from "../errors.js";
import type { Device } from "../gpu/device.js";
import type { Choice } from "../gpu/tuning.js";
import { withLock } from "../node/storage/lock.js";
import { RunFolder } from "../node/run-folder.js";
import { recordOf, type DataSource, type RunRecord } from "../node/run-record.js";
import type { EpochLog } from "../train/checkpoint.js";
import type { Plan } from "../train/plan.js";
import { runTraining } from "../train/run.js";
import { onDevice } from "./common.js";
import { Interrupted, interruptibly } from "./interrupts.js";
import { say } from "./progress.js";
import { describePlan, narrate } from "./training-progress.js";

export interface RunOptions extends Pick<Choice, "core"> {
  /** The run's folder. */
  out: string;
  source: DataSource;
}

export interface TrainedRun {
  device: Device;
  folder: RunFolder;
  log: EpochLog[];
}

/**
 * Trains a plan, with whatever splits it has, or what its folder still lacks of it. `finish` then runs while the
 * device is open and the folder locked. On Ctrl-C or SIGTERM, the run is saved and the process exits.
 */
export async function trainRun<T>(
  plan: Plan,
  { out, source, core = "auto" }: RunOptions,
  finish: (run: TrainedRun) => Promise<T>,
): Promise<T> {
  const train = async (device: Device, lockLost: AbortSignal): Promise<T> => {
    // Read again, since another process may have begun the run before the lock was had.
    const folder = await RunFolder.open(out, lockLost);
    const paths = source.paths.map((path) => resolve(path));
    await folder.claim(recordOf(plan, device, { paths, columns: source.columns }));
    if (folder.record) await adoptKernels(device, folder.record);
    for (const line of describePlan(plan)) say(line);
    const log = await interruptibly((stop) =>
      runTraining(device, plan, folder, narrate(plan), AbortSignal.any([stop, lockLost])),
    );
    return finish({ device, folder, log });
  };

  // A resumed run keeps the kernels that it began with.
  const { record } = await RunFolder.open(out);
  const { precision } = plan.recipe;
  const choice: Choice = {
    core: core === "auto" ? record?.kernels.core : core,
    precision: precision === "auto" ? record?.kernels.precision : precision,
  };
  try {
    const work = (device: Device): Promise<T> => withLock(out, (lost) => train(device, lost));
    return await onDevice(choice, work, record && cannotMove(record));
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
    say(`${error.message} The same command resumes ${out}.`);
    process.exit(error.exitCode);
  }
}

function cannotMove({ adapter, kernels }: RunRecord): string {
  return `This run began on ${adapter} (${kernels.core} core, ${kernels.precision}), and needs those kernels. Resume it there, or choose another --out.`;
}

async function adoptKernels(device: Device, record: RunRecord): Promise<void> {
  device.tuning = record.kernels;
  if (record.adapter !== device.adapter.name && !(await kernelsWork(device)))
    throw new InputError(cannotMove(record));
}
