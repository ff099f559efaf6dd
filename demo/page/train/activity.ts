// The worker that checks and trains, which does one job at a time, and how far its job has come.
import { computed, signal } from "@preact/signals";
import { proxy } from "comlink";
import { formatDuration } from "../../../src/phrases.js";
import type { Jobs } from "../../worker/jobs/main.js";
import type { Listener, PageEvent } from "../../worker/jobs/session.js";
import { lacksGpu, startWorker } from "../engine.js";

interface Activity {
  state: "working" | "paused" | "stopping";
  headline: string;
  detail?: string;
  /** The share that is done, where that is known. */
  done?: number;
}

export const jobs = startWorker<Jobs>("jobs-worker");

/** The job that the user asked for, while it lasts. */
export const activity = signal<Activity>();
export const isBusy = computed(() => activity.value !== undefined);
export const cannotStartJob = computed(() => isBusy.value || lacksGpu.value);

addEventListener("beforeunload", (event) => isBusy.value && event.preventDefault());

let lastJob: Promise<unknown> = Promise.resolve();
let background: AbortController | undefined;

/** Gives nothing if the job is stopped. */
function inTurn<T>(job: () => Promise<T> | undefined): Promise<T | undefined> {
  background?.abort();
  const turn = lastJob.then(job).catch((error: Error) => {
    if (error.name !== "AbortError") throw error;
    return undefined;
  });
  lastJob = turn.catch(() => {});
  return turn;
}

/** Runs a job that nobody asked for, as the check is. Any later job stops it, and so does `stopper`. */
export function inBackground<T>(job: () => Promise<T>, stopper: AbortController): Promise<T | undefined> {
  const { signal } = stopper;
  const turn = inTurn(() => {
    if (signal.aborted) return undefined;
    signal.onabort = () => jobs.stopJob();
    return job().finally(() => (signal.onabort = null));
  });
  background = stopper;
  return turn;
}

/** Runs a job that the activity bar shows, with Pause and Stop. */
export async function runJob<T>(
  title: string,
  job: (tell: Listener) => Promise<T>,
  listen?: Listener,
): Promise<T | undefined> {
  activity.value = { state: "working", headline: title };
  const describe = progressDescriber();
  const tell = (event: PageEvent): void => {
    const progress = describe(event);
    if (progress && activity.value) activity.value = { state: activity.value.state, ...progress };
    listen?.(event);
  };
  try {
    return await inTurn(() => (activity.value!.state === "stopping" ? undefined : job(proxy(tell))));
  } finally {
    activity.value = undefined;
  }
}

export function setState(state: Activity["state"]): void {
  activity.value = { ...activity.value!, state };
  void (state === "stopping" ? jobs.stopJob() : jobs.setPaused(state === "paused"));
}

/** Puts one job's events into words. It remembers how long the run is, and which of a study's models is training. */
function progressDescriber(): (event: PageEvent) => Omit<Activity, "state"> | undefined {
  let [epochs, title, laterModels] = [0, "", 0];
  return (event) => {
    if (event.kind === "run") epochs = event.recipe.epochs;
    if (event.kind === "saved" && event.run.models) {
      const { done, total } = event.run.models;
      [title, laterModels] = [`Model ${Math.min(done + 1, total)} of ${total}: `, total - done - 1];
    }
    if (event.kind === "progress") return { headline: event.activity, done: event.done / event.total };
    if (event.kind !== "step") return undefined;
    const done = (event.epoch - 1 + event.step / event.steps) / epochs;
    const seconds = done < 1 && event.speed && event.speed.secondsLeft * (1 + laterModels / (1 - done));
    const detail = seconds ? `About ${formatDuration(seconds)} left.` : undefined;
    return { headline: `${title}Epoch ${event.epoch} of ${epochs}`, done, detail };
  };
}
