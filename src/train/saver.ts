// When a run saves, and the writing that goes on while it trains.
import type { StoredModel } from "../models/stored.js";
import type { Checkpoint } from "./checkpoint.js";

/** With the time that writing takes, a kill then loses under two minutes. */
const SECONDS_BETWEEN_CHECKPOINTS = 90;
/** An epoch's end is the better place to save, so it is taken once this share of that time has passed. */
const SHARE_AT_EPOCH_END = 1 / 3;

/** Each save replaces the last, whole or not at all. */
export interface SavePlace {
  secondsBetweenCheckpoints?: number;
  saveCheckpoint(checkpoint: Checkpoint): Promise<void>;
  saveModel(model: StoredModel): Promise<void>;
}

export class Saver {
  private savedAt = performance.now();
  private writing: Promise<void> = Promise.resolve();
  private hasFailed = false;

  constructor(private readonly place: SavePlace) {}

  /** It also is once a write has failed, so that the run hears of that at once. */
  isDue({ atEpochEnd = false } = {}): boolean {
    const seconds = this.place.secondsBetweenCheckpoints ?? SECONDS_BETWEEN_CHECKPOINTS;
    return (
      this.hasFailed ||
      performance.now() - this.savedAt >= 1000 * seconds * (atEpochEnd ? SHARE_AT_EPOCH_END : 1)
    );
  }

  /** Waits for the last write, takes what `read` gives, and starts to write that. */
  async start(read: () => Promise<{ checkpoint: Checkpoint; model?: StoredModel }>): Promise<void> {
    await this.writing;
    this.savedAt = performance.now();
    const { checkpoint, model } = await read();
    // The model goes first: if the run dies between the two, it comes to that epoch again and saves it again.
    this.writing = (async () => {
      if (model) await this.place.saveModel(model);
      await this.place.saveCheckpoint(checkpoint);
    })();
    this.writing.catch(() => (this.hasFailed = true));
  }

  /** Resolves once all is on disk. */
  written(): Promise<void> {
    return this.writing;
  }
}
