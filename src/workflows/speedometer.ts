import type { StepReport } from "../train/trainer.js";

export interface Speed {
  imagesPerSecond: number;
  secondsLeft: number;
}

/** Times a run by its step events. */
export class Speedometer {
  private lastStepAt?: number;
  private readonly timed = { seconds: 0, steps: 0, images: 0 };

  constructor(private readonly epochs: number) {}

  /** Leaves out the time until the next step, as for a pause. */
  skip(): void {
    this.lastStepAt = undefined;
  }

  /** Known from the second step on, since the first compiles the kernels. */
  after({ epoch, step, steps, images }: StepReport): Speed | undefined {
    const { timed } = this;
    const now = performance.now();
    if (this.lastStepAt !== undefined) {
      timed.seconds += (now - this.lastStepAt) / 1000;
      timed.steps++;
      timed.images += images;
    }
    this.lastStepAt = now;
    if (timed.seconds === 0) return undefined;
    const stepsLeft = (this.epochs - epoch + 1) * steps - step;
    return {
      imagesPerSecond: timed.images / timed.seconds,
      secondsLeft: (stepsLeft * timed.seconds) / timed.steps,
    };
  }
}
