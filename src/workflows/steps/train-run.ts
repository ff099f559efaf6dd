// One run, from its plan to its folder: what `train` does once, and `study` for each variant and fold.
import { z } from "zod";
import { describeCases } from "../../data/bags/gather.js";
import { withSplits } from "../../data/sample-table.js";
import { InputError, option } from "../../errors.js";
import type { Exposure } from "../../evaluate/leaks.js";
import type { Device } from "../../gpu/device.js";
import { DeviceLostError } from "../../gpu/failures.js";
import { describeArchitecture } from "../../models/layout.js";
import { counted } from "../../phrases.js";
import { digestOfModel, type RunRecord } from "../../records/run-record.js";
import type { EpochLog } from "../../train/checkpoint.js";
import { hasFixedFeatures, needsWholeBatch } from "../../train/freezing.js";
import type { FeatureStore } from "../../train/frozen-features.js";
import type { Plan } from "../../train/plan.js";
import { runTraining, type RunObserver } from "../../train/run.js";
import { RunFolder } from "../folders/run-folder.js";
import type { DataSource } from "../../records/source.js";
import { resolveSource } from "./data.js";
import { onDevice, type DeviceRequest } from "./device.js";
import type { Job } from "./job.js";
import { recordProvenance } from "./provenance.js";
import { movesToGpu, pinKernels } from "./resuming.js";
import { tuneIfItRepays } from "./tuning.js";

/** How a run uses its device. These are no part of its recipe, so they may change when it resumes. */
export const runOptions = {
  microBatch: z
    .int()
    .positive()
    .optional()
    .meta({ section: "Device", value: "n", help: "samples that run at once; by default, as many as fit" }),
  tune: z
    .boolean()
    .optional()
    .meta({ section: "Device", helpOff: "do not first tune the kernels for this GPU, as a long run would" }),
};

export interface RunRequest extends DeviceRequest, z.output<z.ZodObject<typeof runOptions>> {
  /** The run's folder. */
  out: string;
  source: DataSource;
  /** How many runs like this one are still to do, itself included. */
  runsLeft?: number;
  /** False spares the pass over its images that lets its model warn of unlike ones. */
  warns?: boolean;
  /** Where a frozen backbone's features are kept, if not in the run's own folder. */
  features?: FeatureStore;
  /** What the starting model has seen. */
  inherited: Exposure;
  /** A study's runs go by the study's record instead. */
  asked?: RunRecord["asked"];
  /** Called once the folder is this run's, for a front that shows more than the events hold. */
  watch?: (device: Device, plan: Plan) => Promise<Pick<RunObserver, "onWeights">>;
}

export interface TrainedRun {
  device: Device;
  folder: RunFolder;
  log: EpochLog[];
  /** Set if its backbone is frozen, and so need not see a picture twice. */
  features?: FeatureStore;
}

/**
 * Trains a plan, with whatever splits it has, or what its folder still lacks of it. `finish` then runs while the
 * device is open and the folder locked. A lost device is opened again, unless the last try saved nothing either.
 */
export async function trainRun<T>(
  job: Job,
  planned: Plan,
  request: RunRequest,
  finish: (run: TrainedRun) => Promise<T>,
): Promise<T> {
  const plan = withMicroBatch(planned, request.microBatch);
  const choice = { ...request, precision: plan.recipe.precision };
  let loss: { error: DeviceLostError; adapter?: string } | undefined;
  for (;;) {
    let begun: Pick<TrainedRun, "device" | "folder"> | undefined;
    try {
      return await onDevice(job, choice, (device) =>
        job.platform.storage.withLock(request.out, async (lockLost) => {
          // With the GPU gone, the best adapter that is left may be a software one.
          if (loss && loss.adapter !== device.adapter.name) throw loss.error;
          begun = { device, folder: await RunFolder.open(job.platform, request.out, lockLost) };
          return trainIn(job, plan, { ...choice, ...begun, lockLost }, finish);
        }),
      );
    } catch (error) {
      if (loss && !begun) throw unrecovered(loss.error);
      if (!(error instanceof DeviceLostError)) throw error;
      if (request.device || (loss && !begun?.folder.hasSaved)) throw unrecovered(error);
      job.signal.throwIfAborted();
      loss = { error, adapter: begun?.device.adapter.name };
      job.status("The GPU was lost. Opening it again, to go on from the last checkpoint.");
    }
  }
}

function unrecovered(cause: DeviceLostError): DeviceLostError {
  return new DeviceLostError(
    `${cause.message} If it keeps happening, close other programs that use the GPU, update its driver, or set a smaller ${option("microBatch")}.`,
    { cause },
  );
}

export function withMicroBatch(plan: Plan, microBatch: number | undefined): Plan {
  const needer = needsWholeBatch(plan);
  if (microBatch !== undefined && microBatch < plan.recipe.batch && needer) {
    throw new InputError(
      `${option("microBatch", microBatch)} would split a batch, and ${needer} needs each whole. Use a smaller ${option("batch")}.`,
    );
  }
  return { ...plan, microBatch };
}

async function trainIn<T>(
  job: Job,
  plan: Plan,
  request: RunRequest & { device: Device; folder: RunFolder; lockLost: AbortSignal },
  finish: (run: TrainedRun) => Promise<T>,
): Promise<T> {
  const { device, folder, lockLost } = request;
  const { tuning } = device;
  folder.features = request.features ?? folder.features;
  const features = hasFixedFeatures(plan) ? folder.features : undefined;
  try {
    const moves = await movesToGpu(device, folder, request);
    const pinned = folder.record && !moves ? await pinKernels(device, folder, request) : undefined;
    if (!pinned && request.tune !== false) await tuneIfItRepays(job, device, plan, request, request.runsLeft);
    const record: RunRecord = {
      recipe: plan.recipe,
      start: await digestOfModel(plan.start),
      source: resolveSource(job.platform, request.source),
      home: folder.home,
      adapter: device.adapter.name,
      software: device.adapter.software,
      kernels: pinned ?? device.tuning,
      inherited: request.inherited,
      asked: request.asked,
    };
    const samples = withSplits(plan.dataset.samples, plan.splits);
    await (moves ? folder.moveTo(record, samples) : folder.claim(record, samples));
    announce(job, plan);
    if (moves) {
      job.note(
        `This run began on a software adapter, ${folder.record!.adapter}. It goes on with this GPU's kernels (${record.kernels.core} core, ${record.kernels.precision}), so results differ by rounding.`,
      );
    }
    const observer = { ...reporterOf(job, plan), ...(await request.watch?.(device, plan)) };
    const log = await runTraining(device, plan, folder, observer, AbortSignal.any([job.signal, lockLost]));
    await recordProvenance(job, plan, { ...request, features });
    return await finish({ device, folder, log, features });
  } finally {
    // The device may be the caller's.
    device.tuning = tuning;
  }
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
  if (recipe.pool) job.status(`Each sample is a whole case: ${describeCases(dataset.samples)}.`);
  job.note(...dataset.warnings, ...notes);
}

function reporterOf(job: Job, { recipe, splits }: Plan): RunObserver {
  return {
    onFeatures: job.progress("Computing the frozen backbones' features"),
    onHeads: job.progress("Training the pooling head"),
    onHead({ kind }) {
      if (recipe.pool !== "auto") return;
      job.status(
        `Pooling by ${kind}, as cross-validation within the training cases chose. ${option("pool")} changes that.`,
      );
    },
    onTeacher: (name, plan) => teacherReporter(job, name, plan),
    onStart({ epochsDone, stepsDone, microBatch }) {
      if (stepsDone > 0) job.status(`Resuming after step ${stepsDone} of epoch ${epochsDone + 1}.`);
      else if (epochsDone > 0) job.status(`Resuming after epoch ${epochsDone}.`);
      if (microBatch < Math.min(recipe.batch, splits.train.length))
        job.status(`Each batch runs in micro-batches of ${microBatch}.`);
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

/** A teacher's steps and epochs are not the run's, so they are told as progress. */
function teacherReporter(job: Job, name: string, { recipe }: Plan): RunObserver {
  const progress = job.progress(`Training the ${name} model`);
  const images = recipe.modality === "paired" ? "paired" : "ordinary";
  return {
    onStart: () => job.status(`First training the ${name} model, on the ${images} images.`),
    onFeatures: job.progress(`Computing the ${name} model's features`),
    onStep: ({ epoch, step, steps }) => progress((epoch - 1) * steps + step, recipe.epochs * steps),
  };
}
