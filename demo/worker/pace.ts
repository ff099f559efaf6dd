import type { Host } from "../../src/gpu/device.js";
import type { StepReport } from "../../src/train/trainer.js";

export interface Progress extends StepReport {
  /** Known from the second step on, since the first compiles the kernels. */
  imagesPerSecond?: number;
  secondsLeft?: number;
}

/** Pauses and stops a run, and times it without its pauses. */
export class Pace implements Host {
  private readonly stopper = new AbortController();
  private pause?: { over: Promise<void>; end: () => void };
  private lastStepAt?: number;
  private readonly timed = { seconds: 0, steps: 0, images: 0 };

  get signal(): AbortSignal {
    return this.stopper.signal;
  }

  setPaused(paused: boolean): void {
    this.pause?.end();
    this.pause = this.lastStepAt = undefined;
    if (!paused) return;
    let end = (): void => {};
    const over = new Promise<void>((resolve) => (end = resolve));
    this.pause = { over, end };
  }

  stop(): void {
    this.stopper.abort();
    this.setPaused(false);
  }

  /** As the device's host, it pauses a run by holding back the GPU's answers. */
  wait<T>(result: Promise<T>): Promise<T> {
    return result.finally(() => this.pause?.over);
  }

  note(report: StepReport, epochs: number): Progress {
    const { timed } = this;
    const now = performance.now();
    if (this.lastStepAt !== undefined) {
      timed.seconds += (now - this.lastStepAt) / 1000;
      timed.steps++;
      timed.images += report.images;
    }
    this.lastStepAt = now;
    if (timed.seconds === 0) return report;
    const stepsLeft = (epochs - report.epoch + 1) * report.steps - report.step;
    return {
      ...report,
      imagesPerSecond: timed.images / timed.seconds,
      secondsLeft: (stepsLeft * timed.seconds) / timed.steps,
    };
  }
}
