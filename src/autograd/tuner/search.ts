// Finds a device's fastest kernels by timing them: first the core and precision, then each kind of tile.
import type { Device } from "../../gpu/device.js";
import { chooseTuning, type Choice, type Tuning } from "../../gpu/tuning.js";
import { kernelsWork } from "../open-device.js";
import { AGREEMENT, relativeError } from "../self-test.js";
import { Tensor } from "../tensor.js";
import { changesTo, coresAndPrecisions, type Change } from "./candidates.js";
import { createWorkloads, usualSize, type Workload, type Workloads, type WorkloadSize } from "./workloads.js";

type WorkloadName = keyof Workloads;

export interface Trial {
  tuning: Tuning;
  /** Absent when the device refused the candidate, or its results were wrong. */
  ms?: number;
  verdict: "right" | "wrong results" | "does not fit";
  workload: WorkloadName;
}

export interface SearchOptions {
  choice?: Choice;
  /** No trial starts that might end later than this. */
  seconds?: number;
  onTrial?: (trial: Trial) => void;
  size?: WorkloadSize;
  changesTo?: typeof changesTo;
}

/** A smaller gain may be noise. */
const WORTH_A_CHANGE = 0.97;
const TIMED_ROUNDS = 4;
const ROUND_MS = 25;
const MOST_REPEATS = 20;
/** A slow device gets fewer rounds. */
const ENOUGH_MS = 500;

/** The fastest tuning that passes the self-test, if any does. The device keeps its own. */
export async function searchTuning(device: Device, options: SearchOptions = {}): Promise<Tuning | undefined> {
  const usual = device.tuning;
  const search = new Search(device, options);
  try {
    const start = await search.fastestCore();
    // A device too slow to try even one core keeps what it has, so that no later run searches again.
    const finalists = start
      ? [await search.fastestTiles(start.tuning, start.times), start.tuning]
      : search.ranOutOfTime
        ? [usual]
        : [];
    // The workloads have whole tiles, mostly. The self-test has ragged ones.
    for (const tuning of finalists) {
      device.tuning = tuning;
      if (await kernelsWork(device)) return tuning;
    }
    return undefined;
  } finally {
    device.tuning = usual;
    search.dispose();
  }
}

class Search {
  ranOutOfTime: boolean = false;
  private readonly deadline: number;
  private readonly workloads: Workloads;
  private readonly names: WorkloadName[];
  /** What the portable core gives in f32. */
  private readonly expected = new Map<Workload, Float32Array[]>();
  private longestTrial: number = 0;

  constructor(
    private readonly device: Device,
    private readonly options: SearchOptions,
  ) {
    this.deadline = performance.now() + 1000 * (options.seconds ?? Infinity);
    this.workloads = createWorkloads(device, options.size ?? usualSize(device));
    this.names = Object.keys(this.workloads) as WorkloadName[];
  }

  async fastestCore(): Promise<{ tuning: Tuning; times: number[] } | undefined> {
    const total = (times: number[]): number => times.reduce((sum, ms) => sum + ms);
    let best: { tuning: Tuning; times: number[] } | undefined;
    for (const tuning of coresAndPrecisions(this.device.adapter, this.options.choice ?? {})) {
      const times: number[] = [];
      for (const name of this.names) times.push(await this.time(name, tuning));
      if (total(times) < WORTH_A_CHANGE * (best ? total(best.times) : Infinity)) best = { tuning, times };
    }
    return best;
  }

  /** The workloads take turns, so that each has had some when time runs out. */
  async fastestTiles(start: Tuning, times: number[]): Promise<Tuning> {
    const changes = (this.options.changesTo ?? changesTo)(start);
    let best = start;
    const isNew = (change: Change): boolean =>
      [start, best].every((tuning) => JSON.stringify({ ...tuning, ...change }) !== JSON.stringify(tuning));
    for (let turn = 0; this.names.some((name) => turn < changes[name].length); turn++) {
      for (const [index, name] of this.names.entries()) {
        const change = changes[name].at(turn);
        if (!change || !isNew(change)) continue;
        const tuning = { ...best, ...change };
        const ms = await this.time(name, tuning);
        if (ms < WORTH_A_CHANGE * times[index]) [best, times[index]] = [tuning, ms];
      }
    }
    return best;
  }

  dispose(): void {
    for (const workload of Object.values(this.workloads)) workload.dispose();
    this.device.memory.freeScratch();
  }

  /** In milliseconds. It is infinite for kernels that fail, and when there is no time left to try them. */
  private async time(name: WorkloadName, tuning: Tuning): Promise<number> {
    const workload = this.workloads[name];
    if (!this.expected.has(workload) && this.hasTime()) {
      const yardstick = chooseTuning(this.device.adapter, { core: "portable", precision: "f32" });
      this.expected.set(workload, (await this.clocked(() => this.measure(workload, yardstick, 0))).results);
    }
    if (!this.hasTime()) return Infinity;
    const expected = this.expected.get(workload)!;
    const measured = await this.clocked(() =>
      this.device.attempt(() => this.measure(workload, tuning, TIMED_ROUNDS)),
    );
    const right = measured?.results.every(
      (values, index) => relativeError(values, expected[index]) < AGREEMENT[tuning.precision],
    );
    const ms = right ? measured?.ms : undefined;
    this.options.onTrial?.({
      tuning,
      ms,
      verdict: right ? "right" : measured ? "wrong results" : "does not fit",
      workload: name,
    });
    return ms ?? Infinity;
  }

  /** Whether another trial would end in time. The last self-tests compile about as many kernels as three trials do. */
  private hasTime(): boolean {
    this.ranOutOfTime ||= performance.now() + 4 * this.longestTrial > this.deadline;
    return !this.ranOutOfTime;
  }

  private async clocked<T>(trial: () => Promise<T>): Promise<T> {
    const started = performance.now();
    const result = await trial();
    this.longestTrial = Math.max(this.longestTrial, performance.now() - started);
    return result;
  }

  private async measure(
    workload: Workload,
    tuning: Tuning,
    rounds: number,
  ): Promise<{ results: Float32Array[]; ms: number }> {
    const { device } = this;
    device.tuning = tuning;
    const program = workload.compile();
    try {
      await device.prepare(program.dispatches);
      program.run();
      const results = await Tensor.readAll(program.outputs);
      let [ms, spent] = [Infinity, 0];
      for (let round = 0; round < rounds && spent < ENOUGH_MS; round++) {
        // On a fast GPU, one run takes less time than the wait for it.
        const repeats = Math.max(1, Math.min(Math.round(ROUND_MS / ms), MOST_REPEATS));
        const started = performance.now();
        for (let repeat = 0; repeat < repeats; repeat++) program.run();
        await device.finish();
        const elapsed = performance.now() - started;
        [ms, spent] = [Math.min(ms, elapsed / repeats), spent + elapsed];
      }
      return { results, ms };
    } finally {
      program.dispose();
    }
  }
}
