import { constants } from "node:os";
import { say } from "./progress.js";

/** After Ctrl-C and kill: a closed terminal, two ways that schedulers warn of a time limit, and Ctrl-Break. */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGXCPU", "SIGUSR2", "SIGBREAK"] as const;
/** npm and npx pass on a Ctrl-C that the terminal has sent already. Such an echo is no second request. */
const ECHO_MS = 1000;

/** The user or the system asked the program to end. */
export class Interrupted extends Error {
  override name = "Interrupted";
  /** As a shell reports a program that the signal ended. */
  readonly exitCode: number;

  constructor(signal: (typeof SIGNALS)[number]) {
    super(`Stopped by ${signal}.`);
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** While `work` runs, a request to end aborts its signal with an `Interrupted`. Ctrl-C again exits at once. */
export async function interruptibly<T>(work: (stop: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  let askedAt: number | undefined;
  const onSignal = (signal: (typeof SIGNALS)[number]): void => {
    const reason = new Interrupted(signal);
    if (askedAt === undefined) say("Saving, then stopping. Press Ctrl-C again to stop without saving.");
    askedAt ??= performance.now();
    if (signal === "SIGINT" && performance.now() - askedAt > ECHO_MS) process.exit(reason.exitCode);
    stop.abort(reason);
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    const result = await work(stop.signal);
    stop.signal.throwIfAborted();
    return result;
  } finally {
    // Once asked, it goes on listening, lest an echo end the program before the lock is released.
    if (!stop.signal.aborted) for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}
