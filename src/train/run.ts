import { InputError } from "../errors.js";
import type { Device } from "../gpu/device.js";
import type { Pooling } from "../models/pooling.js";
import type { StoredModel, Weights } from "../models/stored.js";
import { mergeAdapters } from "../nn/adapters.js";
import { allFinite } from "../nn/weights.js";
import { runPooledTraining } from "./bags/pooled-run.js";
import type { Checkpoint, EpochLog } from "./checkpoint.js";
import { startingModel } from "./design.js";
import type { FeatureStore } from "./frozen-features.js";
import type { Plan } from "./plan.js";
import { readingOf } from "./reading.js";
import { choosesEpoch, type Recipe } from "./recipe.js";
import { Saver, type SavePlace } from "./saver.js";
import { verifyTraining } from "./self-test.js";
import { teacherPlans } from "./teachers.js";
import { diverged, EPOCH_START, Trainer, type StepReport } from "./trainer.js";

/** Where a run keeps its results. */
export interface RunStore extends SavePlace {
  loadCheckpoint(): Promise<Checkpoint | undefined>;
  /** Without it, a frozen backbone's features are kept only while the run lasts. */
  features?: FeatureStore;
  /** Where one of the objective's teachers keeps its own. */
  teacher(name: string): RunStore & { loadModel(): Promise<StoredModel> };
}

export interface RunObserver {
  /** Gives the observer of a teacher's own run, which comes first. */
  onTeacher?(name: string, plan: Plan): RunObserver;
  /** Before the first step, as frozen backbones' features are computed. */
  onFeatures?(done: number, total: number): void;
  /** Of a run on cases: counts the epochs of all the heads that it tries, and then tells which it kept. */
  onHeads?(done: number, total: number): void;
  onHead?(pooling: Pooling): void;
  /** `stepsDone` are of the epoch after `epochsDone`. */
  onStart?(start: { epochsDone: number; stepsDone: number; microBatch: number }): void;
  onStep?(report: StepReport): void;
  /** Training waits for it. */
  onEpoch?(epoch: EpochLog): void | Promise<void>;
  /** Training waits for it, so it may use the device. */
  onWeights?(epoch: number, weights: Weights): Promise<void>;
  onEarlyStop?(): void;
}

/** The epoch whose model is kept: that of the lowest validation loss, or else the last. */
export function bestEpoch(log: EpochLog[], recipe: Recipe): EpochLog {
  // Data that brings its own validation split is still scored on it, but that does not choose the epoch.
  if (!choosesEpoch(recipe)) return log.at(-1)!;
  // A run that began before the weighted loss was logged goes on as it began.
  const weighted = log[0].validation?.weightedLoss !== undefined;
  const lossOf = ({ validation }: EpochLog): number =>
    weighted ? validation!.weightedLoss! : validation!.loss;
  return log.reduce((best, next) => (best.validation && lossOf(next) >= lossOf(best) ? best : next));
}

/** Whether all epochs are done, or `patience` of them have passed since the best. */
export function isFinished(log: EpochLog[], recipe: Recipe): boolean {
  if (log.length >= recipe.epochs) return true;
  const { patience } = recipe;
  return patience > 0 && log.length > 0 && log.length - bestEpoch(log, recipe).epoch >= patience;
}

/**
 * Trains what the store's checkpoint lacks, and gives the whole log. Once `stop` is aborted, it finishes the
 * steps that are under way, saves a checkpoint and throws the signal's reason.
 */
export async function runTraining(
  device: Device,
  plan: Plan,
  store: RunStore,
  observer: RunObserver = {},
  stop?: AbortSignal,
): Promise<EpochLog[]> {
  let checkpoint = await store.loadCheckpoint();
  if (checkpoint && isFinished(checkpoint.log, plan.recipe)) return checkpoint.log;
  await verifyTraining(device);
  if (plan.recipe.pool) return runPooledTraining(device, plan, { store, observer, stop, checkpoint });
  const teachers: Record<string, StoredModel> = {};
  for (const [name, teacherPlan] of teacherPlans(plan)) {
    const place = store.teacher(name);
    await runTraining(device, teacherPlan, place, observer.onTeacher?.(name, teacherPlan), stop);
    teachers[name] = await place.loadModel();
  }
  const model = { ...(await startingModel(device, plan, plan.dataset.classes)), reading: readingOf(plan) };
  const run = new Run(device, { plan, model, teachers, store, observer, stop });
  try {
    await run.start(checkpoint);
    // The checkpoint is up to three times the model's size, so it is freed before the long loop.
    checkpoint = undefined;
    return await run.finish();
  } finally {
    await run.dispose();
  }
}

interface RunSetting {
  plan: Plan;
  model: StoredModel;
  teachers?: Record<string, StoredModel>;
  store: Omit<RunStore, "teacher">;
  observer: RunObserver;
  stop?: AbortSignal;
}

/** A trainer, and how far it has come. */
export class Run {
  readonly trainer: Trainer;
  readonly saver: Saver;
  private log: EpochLog[] = [];
  private epochsAtStart = 0;
  private partial = { ...EPOCH_START, seconds: 0 };
  /** Whether the run has moved on since its last checkpoint, and whether its best epoch has. */
  private unsaved = { steps: false, model: false };

  constructor(
    device: Device,
    private readonly setting: RunSetting,
  ) {
    const { plan, model, teachers, store } = setting;
    this.trainer = new Trainer(device, plan, model, { teachers, features: store.features });
    this.saver = new Saver(store);
  }

  async start(checkpoint?: Checkpoint): Promise<void> {
    const [{ step }, { plan, observer, stop }] = [this.trainer, this.setting];
    if (checkpoint) this.restore(checkpoint);
    await this.trainer.fit((done, total) => {
      stop?.throwIfAborted();
      observer.onFeatures?.(done, total);
    });
    // Larger micro-batches than before would round the sums differently, so a resumed run keeps their size.
    if (!plan.microBatch) step.microBatch = Math.min(step.microBatch, checkpoint?.partSize ?? Infinity);
    observer.onStart?.({
      epochsDone: this.log.length,
      stepsDone: this.partial.steps,
      microBatch: step.microBatch,
    });
  }

  /** Trains to the end, or until it is stopped. Either way, all is saved first. */
  async finish(): Promise<EpochLog[]> {
    const { plan, observer, stop } = this.setting;
    while (!isFinished(this.log, plan.recipe) && !stop?.aborted) await this.advance();
    if (this.unsaved.steps) await this.save();
    await this.saver.written();
    if (!isFinished(this.log, plan.recipe)) stop!.throwIfAborted();
    if (this.log.length < plan.recipe.epochs) observer.onEarlyStop?.();
    return this.log;
  }

  /** After a failure, a write that is under way still ends before the run's folder is unlocked. */
  async dispose(): Promise<void> {
    await this.saver.written().catch(() => {});
    this.trainer.dispose();
  }

  /** Trains up to the epoch's end, or until a checkpoint is due. */
  private async advance(): Promise<void> {
    const [{ trainer, saver, partial }, { observer, stop }] = [this, this.setting];
    const started = performance.now();
    const { lr, whole, ...progress } = await trainer.trainEpoch(this.log.length, partial, {
      onStep: (report) => observer.onStep?.(report),
      pause: () => stop?.aborted || saver.isDue(),
    });
    this.unsaved.steps = true;
    const scores = whole ? await this.validate() : undefined;
    const seconds = Math.round(1000 * partial.seconds + performance.now() - started) / 1000;
    if (scores) return this.endEpoch({ lr, losses: progress.losses, ...scores, seconds });
    this.partial = { ...progress, seconds };
    await this.save();
  }

  private restore({ tensors, log, partial = this.partial }: Checkpoint): void {
    try {
      this.trainer.restore(tensors);
    } catch (cause) {
      throw new InputError(
        `The checkpoint is not this run's: ${(cause as Error).message} Put back the one that the run wrote.`,
      );
    }
    [this.log, this.partial, this.epochsAtStart] = [[...log], partial, log.length];
  }

  /** Undefined if a stop cut it short. The epoch then resumes with no steps left, and is scored anew. */
  private async validate(): Promise<
    Pick<EpochLog, "validation" | "mapEntropy" | "skippedSteps"> | undefined
  > {
    const mapEntropy = await this.trainer.mapEntropy();
    const skippedSteps = await this.trainer.optimizer.skippedSteps();
    const readings = { ...(mapEntropy !== undefined && { mapEntropy }), skippedSteps };
    const { plan, stop } = this.setting;
    if (plan.splits.validation.length === 0) return readings;
    try {
      const validation = await this.trainer.validate(() => stop?.throwIfAborted());
      if (!Number.isFinite(validation.loss)) throw diverged("The validation loss", this.log.length);
      return { validation, ...readings };
    } catch (error) {
      if (stop?.aborted && error === stop.reason) return undefined;
      throw error;
    }
  }

  private async endEpoch(results: Omit<EpochLog, "epoch">): Promise<void> {
    const [{ trainer, saver }, { plan, observer }] = [this, this.setting];
    const epoch = { epoch: this.log.length + 1, ...results };
    [this.log, this.partial] = [[...this.log, epoch], { ...EPOCH_START, seconds: 0 }];
    if (bestEpoch(this.log, plan.recipe) === epoch) {
      trainer.best.keep();
      this.unsaved.model = true;
    }
    // The first epoch after each start is saved at once. A full disk then shows early, and a run that keeps
    // being cut short still moves on.
    const waitsForDisk = epoch.epoch === this.epochsAtStart + 1 || isFinished(this.log, plan.recipe);
    if (waitsForDisk || saver.isDue({ atEpochEnd: true })) await this.save();
    if (waitsForDisk) await saver.written();
    await observer.onWeights?.(epoch.epoch, await trainer.parameters.read());
    await observer.onEpoch?.(epoch);
  }

  /** Reads the run's state from the device. Training may go on while that is written. */
  private save(): Promise<void> {
    const [{ trainer, log, partial }, { plan, model }] = [this, this.setting];
    const finite = (weights: Weights): Weights => {
      if ([...weights.values()].every(({ values }) => allFinite(values))) return weights;
      throw diverged("The weights", partial.steps > 0 ? log.length : log.length - 1);
    };
    return this.saver.start(async () => {
      // Frozen weights are as they began, so they need no reading.
      const weights = new Map([...model.weights, ...finite(await trainer.parameters.readChanging())]);
      const best = this.unsaved.model && new Map([...weights, ...finite(await trainer.best.read())]);
      const { microBatch } = trainer.step;
      const checkpoint = {
        tensors: new Map([...weights, ...(await trainer.readState())]),
        log,
        partial: partial.steps > 0 ? partial : undefined,
        partSize: microBatch < plan.recipe.batch ? microBatch : undefined,
      };
      this.unsaved = { steps: false, model: false };
      return {
        checkpoint,
        model: best ? { ...model, weights: await mergeAdapters(trainer.parameters.device, best) } : undefined,
      };
    });
  }
}
