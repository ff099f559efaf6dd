import type { Device } from "../gpu/device.js";
import type { StoredModel } from "../models/stored.js";
import type { Checkpoint, EpochLog } from "./checkpoint.js";
import { startingModel } from "./design.js";
import type { Plan } from "./plan.js";
import type { Recipe } from "./recipe.js";
import { Trainer, type StepReport } from "./trainer.js";

/** Where a run keeps its results. Each save replaces the last, whole or not at all. */
export interface RunStore {
  loadCheckpoint(): Promise<Checkpoint | undefined>;
  saveCheckpoint(checkpoint: Checkpoint): Promise<void>;
  saveModel(model: StoredModel): Promise<void>;
}

export interface RunObserver {
  onStart?(start: { epochsDone: number; partSize: number }): void;
  onStep?(report: StepReport): void;
  onEpoch?(epoch: EpochLog): void;
}

/** The epoch whose model is kept: that of the lowest validation loss, or with no validation the last. */
export function bestEpoch(log: EpochLog[], recipe: Recipe): EpochLog {
  // Data that brings its own validation part is scored on it even so.
  if (recipe.validation === 0) return log.at(-1)!;
  return log.reduce((best, next) =>
    best.validation && next.validation!.loss >= best.validation.loss ? best : next,
  );
}

/** Trains the epochs that the store's checkpoint lacks, and gives the whole log. */
export async function runTraining(
  device: Device,
  plan: Plan,
  store: RunStore,
  observer: RunObserver = {},
  stop?: AbortSignal,
): Promise<EpochLog[]> {
  const checkpoint = await store.loadCheckpoint();
  const log = checkpoint?.log ?? [];
  if (log.length >= plan.recipe.epochs) return log;

  const model = await startingModel(device, plan, plan.dataset.classes);
  const trainer = new Trainer(device, plan, model);
  const { parameters, optimizer } = trainer;
  try {
    if (checkpoint) {
      parameters.write(checkpoint.tensors);
      optimizer.write(checkpoint.tensors);
    }
    await trainer.fit();
    observer.onStart?.({ epochsDone: log.length, partSize: trainer.step.partSize });

    while (log.length < plan.recipe.epochs) {
      stop?.throwIfAborted();
      const started = performance.now();
      const trained = await trainer.trainEpoch(log.length, (report) => observer.onStep?.(report));
      const weights = await parameters.read();
      if (![...weights.values()].every(({ values }) => values.every(Number.isFinite))) {
        throw new Error(
          `The weights stopped being finite in epoch ${log.length + 1}. Train again with a lower --lr, into another --out.`,
        );
      }
      const scores = plan.splits.validation.length > 0 ? await trainer.score("validation") : undefined;
      const epoch: EpochLog = {
        epoch: log.length + 1,
        ...trained,
        validation: scores && { loss: scores.loss, accuracy: scores.accuracy, auc: scores.auc },
        skippedSteps: await optimizer.skippedSteps(),
        seconds: Math.round(performance.now() - started) / 1000,
      };
      log.push(epoch);

      // The model goes first: if the run dies between the two, this epoch is redone and saves it again.
      if (bestEpoch(log, plan.recipe) === epoch) await store.saveModel({ ...model, weights });
      await store.saveCheckpoint({ tensors: new Map([...weights, ...(await optimizer.read())]), log });
      observer.onEpoch?.(epoch);
    }
    return log;
  } finally {
    trainer.dispose();
  }
}
