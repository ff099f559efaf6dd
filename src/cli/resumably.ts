import { Interrupted, interruptibly } from "./interrupts.js";
import { say } from "./progress.js";

/** Runs a job that saves into `out` when it is stopped. After a signal such as Ctrl-C, the process then exits. */
export async function resumably<T>(out: string, job: (signal: AbortSignal) => Promise<T>): Promise<T> {
  try {
    return await interruptibly(job);
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
    say(`${error.message} The same command resumes ${out}.`);
    process.exit(error.exitCode);
  }
}
