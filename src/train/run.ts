import { InputError } from "../errors.js";
import type { Device } from "../gpu/device.js";
import type { StoredModel, Weights } from "../models/stored.js";
import type { Checkpoint, EpochLog } from "./checkpoint.js";
import { startingModel } from "./design.js";
import type { Plan } from "./plan.js";
import type { Recipe } from "./recipe.js";
import { verifyTraining } from "./self-test.js";
import { teacherPlans } from "./teachers.js";
import { diverged, EPOCH_START, Trainer, type StepReport } from "./trainer.js";

const SECONDS_BETWEEN_CHECKPOINTS = 120;

/** Where a run keeps its results. Each save replaces the last, whole or not at all. */
export interface RunStore {
  /** Within an epoch. There is also a checkpoint at the end of each. */
  secondsBetweenCheckpoints?: number;
  loadCheckpoint(): Promise<Checkpoint | undefined>;
  saveCheckpoint(checkpoint: Checkpoint): Promise<void>;
  saveModel(model: StoredModel): Promise<void>;
  /** Where one of the objective's teachers keeps its own. */
  teacher(name: string): RunStore & { loadModel(): Promise<StoredModel> };
}

export interface RunObserver {
  /** Gives the observer of a teacher's own run, which comes first. */
  onTeacher?(name: string, plan: Plan): RunObserver;
  /** Before the first step, as frozen backbones' features are computed. */
  onFeatures?(done: number, total: number): void;
  /** `stepsDone` are of the epoch after `epochsDone`. */
  onStart?(start: { epochsDone: number; stepsDone: number; microBatch: number }): void;
  onStep?(report: StepReport): void;
  onEpoch?(epoch: EpochLog): void;
  /** Training waits for it, so it may use the device. */
  onWeights?(epoch: number, weights: Weights): Promise<void>;
  onEarlyStop?(): void;
}

/** The epoch whose model is kept: that of the lowest validation loss, or with no validation the last. */
export function bestEpoch(log: EpochLog[], recipe: Recipe): EpochLog {
  // Data that brings its own validation split is still scored on it, but that does not choose the epoch.
  if (recipe.validation === 0) return log.at(-1)!;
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
  const teachers: Record<string, StoredModel> = {};
  for (const [name, teacherPlan] of teacherPlans(plan)) {
    const place = store.teacher(name);
    await runTraining(device, teacherPlan, place, observer.onTeacher?.(name, teacherPlan), stop);
    teachers[name] = await place.loadModel();
  }
  const model = await startingModel(device, plan, plan.dataset.classes);
  const run = new Run(new Trainer(device, plan, model, teachers), plan, model, store, observer, stop);
  try {
    await run.start(checkpoint);
    // The checkpoint is up to three times the model's size, so it is freed before the long loop.
    checkpoint = undefined;
    while (!isFinished(run.log, plan.recipe)) await run.advance();
    if (run.log.length < plan.recipe.epochs) observer.onEarlyStop?.();
    return run.log;
  } finally {
    run.trainer.dispose();
  }
}

/** A trainer, and how far it has come. */
class Run {
  log: EpochLog[] = [];
  private partial = { ...EPOCH_START, seconds: 0 };

  constructor(
    readonly trainer: Trainer,
    private readonly plan: Plan,
    private readonly model: StoredModel,
    private readonly store: RunStore,
    private readonly observer: RunObserver,
    private readonly stop?: AbortSignal,
  ) {}

  async start(checkpoint?: Checkpoint): Promise<void> {
    const { step } = this.trainer;
    if (checkpoint) this.restore(checkpoint);
    await this.trainer.fit((done, total) => {
      this.stop?.throwIfAborted();
      this.observer.onFeatures?.(done, total);
    });
    // Larger micro-batches than before would round the sums differently, so a resumed run keeps their size.
    if (!this.plan.microBatch) step.microBatch = Math.min(step.microBatch, checkpoint?.partSize ?? Infinity);
    this.observer.onStart?.({
      epochsDone: this.log.length,
      stepsDone: this.partial.steps,
      microBatch: step.microBatch,
    });
  }

  /** Trains up to the next checkpoint, and saves it. */
  async advance(): Promise<void> {
    const { trainer, stop, partial } = this;
    stop?.throwIfAborted();
    const started = performance.now();
    const elapsed = (): number => Math.round(performance.now() - started) / 1000;
    const interval = this.store.secondsBetweenCheckpoints ?? SECONDS_BETWEEN_CHECKPOINTS;
    const { lr, whole, ...progress } = await trainer.trainEpoch(this.log.length, partial, {
      onStep: (report) => this.observer.onStep?.(report),
      pause: () => stop?.aborted || elapsed() >= interval,
    });
    const weights = await trainer.parameters.read();
    if (![...weights.values()].every(({ values }) => values.every(Number.isFinite)))
      throw diverged("The weights", this.log.length);

    const scores = whole ? await this.validate() : undefined;
    const seconds = Math.round(1000 * (partial.seconds + elapsed())) / 1000;
    if (scores) return this.endEpoch({ lr, losses: progress.losses, ...scores, seconds }, weights);
    this.partial = { ...progress, seconds };
    await this.save(weights);
  }

  private restore({ tensors, log, partial = this.partial }: Checkpoint): void {
    try {
      this.trainer.restore(tensors);
    } catch (cause) {
      throw new InputError(
        `The checkpoint is not this run's: ${(cause as Error).message} Put back the one that the run wrote.`,
      );
    }
    [this.log, this.partial] = [[...log], partial];
  }

  /** Undefined if a stop cut it short. The epoch then resumes with no steps left, and is scored anew. */
  private async validate(): Promise<
    Pick<EpochLog, "validation" | "mapEntropy" | "skippedSteps"> | undefined
  > {
    const mapEntropy = await this.trainer.mapEntropy();
    const skippedSteps = await this.trainer.optimizer.skippedSteps();
    const readings = { ...(mapEntropy !== undefined && { mapEntropy }), skippedSteps };
    if (this.plan.splits.validation.length === 0) return readings;
    try {
      const validation = await this.trainer.validate(() => this.stop?.throwIfAborted());
      if (!Number.isFinite(validation.loss)) throw diverged("The validation loss", this.log.length);
      return { validation, ...readings };
    } catch (error) {
      if (this.stop?.aborted && error === this.stop.reason) return undefined;
      throw error;
    }
  }

  private async endEpoch(results: Omit<EpochLog, "epoch">, weights: Weights): Promise<void> {
    const epoch = { epoch: this.log.length + 1, ...results };
    [this.log, this.partial] = [[...this.log, epoch], { ...EPOCH_START, seconds: 0 }];
    // The model goes first: if the run dies between the two, the epoch's end is redone and saves it again.
    if (bestEpoch(this.log, this.plan.recipe) === epoch)
      await this.store.saveModel({ ...this.model, weights });
    await this.save(weights);
    await this.observer.onWeights?.(epoch.epoch, weights);
    this.observer.onEpoch?.(epoch);
  }

  private async save(weights: Weights): Promise<void> {
    const { step } = this.trainer;
    await this.store.saveCheckpoint({
      tensors: new Map([...weights, ...(await this.trainer.readState())]),
      log: this.log,
      partial: this.partial.steps > 0 ? this.partial : undefined,
      partSize: step.microBatch < this.plan.recipe.batch ? step.microBatch : undefined,
    });
  }
}
