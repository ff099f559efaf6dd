// One run, from its plan to its folder: what `train` does once, and `study` for each variant and fold.
import { kernelsWork } from "../../autograd/open-device.js";
import { InputError, option } from "../../errors.js";
import type { Device } from "../../gpu/device.js";
import { chooseTuning } from "../../gpu/tuning.js";
import { describeArchitecture } from "../../models/layout.js";
import { counted } from "../../phrases.js";
import type { EpochLog } from "../../train/checkpoint.js";
import type { Plan } from "../../train/plan.js";
import { runTraining, type RunObserver } from "../../train/run.js";
import { RunFolder } from "../folders/run-folder.js";
import { recordOf, type RunRecord } from "../folders/run-record.js";
import { resolveSource, type DataSource } from "./data.js";
import { onDevice, type DeviceRequest } from "./device.js";
import type { Job } from "./job.js";

export interface RunRequest extends DeviceRequest {
  /** The run's folder. */
  out: string;
  source: DataSource;
  /** Called once the folder is this run's, for a front that shows more than the events hold. */
  watch?: (device: Device, plan: Plan) => Promise<Pick<RunObserver, "onWeights">>;
}

export interface TrainedRun {
  device: Device;
  folder: RunFolder;
  log: EpochLog[];
}

/**
 * Trains a plan, with whatever splits it has, or what its folder still lacks of it. `finish` then runs while the
 * device is open and the folder locked.
 */
export async function trainRun<T>(
  job: Job,
  plan: Plan,
  request: RunRequest,
  finish: (run: TrainedRun) => Promise<T>,
): Promise<T> {
  const { platform } = job;
  const choice = { ...request, precision: plan.recipe.precision };
  const train = async (device: Device, lockLost: AbortSignal): Promise<T> => {
    const folder = await RunFolder.open(platform, request.out, lockLost);
    const { tuning } = device;
    try {
      if (folder.record) await pinKernels(device, folder.record, choice);
      await folder.claim(await recordOf(plan, device, resolveSource(platform, request.source)));
      announce(job, plan);
      const observer = { ...reporterOf(job, plan), ...(await request.watch?.(device, plan)) };
      const log = await runTraining(device, plan, folder, observer, AbortSignal.any([job.signal, lockLost]));
      return await finish({ device, folder, log });
    } finally {
      // The device may be the caller's.
      device.tuning = tuning;
    }
  };
  return onDevice(job, choice, (device) =>
    platform.storage.withLock(request.out, (lost) => train(device, lost)),
  );
}

/** A resumed run keeps the kernels that it began with. Asking for others makes it a different run. */
async function pinKernels(device: Device, record: RunRecord, choice: DeviceRequest): Promise<void> {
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

function announce(job: Job, { recipe, architecture, dataset, splits, notes }: Plan): void {
  const samples = {
    train: splits.train.length,
    validation: splits.validation.length,
    test: splits.test.length,
  };
  job.emit({
    kind: "run",
    recipe,
    model: describeArchitecture(architecture),
    classes: dataset.classes,
    samples,
  });
  job.note(...dataset.warnings, ...notes);
}

function reporterOf(job: Job, { recipe, splits }: Plan): RunObserver {
  return {
    onFeatures: job.progress("Computing the frozen backbones' features"),
    onStart({ epochsDone, stepsDone, partSize }) {
      if (stepsDone > 0) job.status(`Resuming after step ${stepsDone} of epoch ${epochsDone + 1}.`);
      else if (epochsDone > 0) job.status(`Resuming after epoch ${epochsDone}.`);
      if (partSize < Math.min(recipe.batch, splits.train.length))
        job.status(`Each batch runs in micro-batches of ${partSize}.`);
      job.emit({ kind: "progress", activity: "Compiling kernels", done: 0, total: 1 });
    },
    onStep: (report) => job.emit({ kind: "step", ...report }),
    onEpoch: (epoch) => job.emit({ kind: "epoch", ...epoch }),
    onEarlyStop: () =>
      job.status(
        `Stopping early: the validation loss has not fallen for ${counted(recipe.patience, "epoch")}.`,
      ),
  };
}
