import type { Host } from "../../../src/gpu/device.js";

/** Pauses and stops a run. */
export class Pace implements Host {
  private readonly stopper = new AbortController();
  private pause?: { over: Promise<void>; end: () => void };

  get signal(): AbortSignal {
    return this.stopper.signal;
  }

  setPaused(paused: boolean): void {
    this.pause?.end();
    this.pause = undefined;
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
}
