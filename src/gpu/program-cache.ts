import type { Device } from "./device.js";
import { TooLargeError } from "./memory.js";
import type { Program } from "./program.js";

const MOST_PROGRAMS = 8;

/** One piece of work, compiled for each of the batch sizes that come up. */
export class ProgramCache<Sizes extends number[], Outputs> {
  private readonly programs = new Map<string, Program<Outputs>>();

  constructor(
    private readonly device: Device,
    private readonly build: (...sizes: Sizes) => Outputs,
  ) {}

  get(...sizes: Sizes): Program<Outputs> {
    const key = sizes.join();
    const program = this.programs.get(key) ?? this.device.compile(() => this.build(...sizes));
    this.programs.delete(key);
    this.programs.set(key, program);
    if (this.programs.size > MOST_PROGRAMS) {
      const [[staleKey, stale]] = this.programs;
      stale.dispose();
      this.programs.delete(staleKey);
    }
    return program;
  }

  /** How many samples fit the device at once, halving until they do. One alone may pass the budget. */
  async largestMicroBatch(batch: number, sizesOf: (samples: number) => Sizes): Promise<number> {
    for (let samples = batch; ; samples = Math.ceil(samples / 2)) {
      try {
        const program = await this.device.reserve(() => this.get(...sizesOf(samples)));
        if (program.scratchBytes <= this.device.scratchBudget || samples === 1) {
          await program.reserve();
          return samples;
        }
      } catch (error) {
        if (!(error instanceof TooLargeError) || samples === 1) throw error;
      }
      this.dispose();
      await this.device.reclaim();
    }
  }

  dispose(): void {
    for (const program of this.programs.values()) program.dispose();
    this.programs.clear();
  }
}
