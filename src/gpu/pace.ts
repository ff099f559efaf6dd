import type { Dispatch } from "./dispatch.js";

/** Windows resets a GPU that one submission keeps busy for two seconds. This leaves room for throttling. */
const SECONDS_PER_SUBMISSION = 0.1;
/** That long on a slow integrated GPU, in FLOP. */
const LEAST_WORK = 1e10;
/** What moving a byte costs there. */
const FLOPS_PER_BYTE = 10;

/** @internal A dispatch's cost, in FLOP. */
export function workOf({ flops, regions }: Dispatch): number {
  return regions.reduce((work, region) => work + FLOPS_PER_BYTE * (region?.bytes ?? 0), flops);
}

/** @internal Learns how much work one submission may hold, from how long earlier work took. */
export class Pace {
  workPerSubmission: number = LEAST_WORK;
  private unwatched?: { since: number; work: number };

  constructor(private readonly now: () => number = () => performance.now()) {}

  submitted(work: number): void {
    this.unwatched ??= { since: this.now(), work: 0 };
    this.unwatched.work += work;
  }

  /**
   * Call it when a wait for the work so far begins, and its result when that ends. The time includes the
   * host's own delays, so the GPU is never taken to be faster than it is.
   */
  watch(): () => void {
    const watched = this.unwatched;
    this.unwatched = undefined;
    return () => {
      if (!watched || watched.work < LEAST_WORK) return;
      const seconds = Math.max(this.now() - watched.since, 1) / 1000;
      this.workPerSubmission = Math.max(LEAST_WORK, (watched.work / seconds) * SECONDS_PER_SUBMISSION);
    };
  }
}
