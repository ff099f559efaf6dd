import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { Worker } from "node:worker_threads";
import { InputError, option } from "../../errors.js";
import { writeFailure } from "./files.js";

/**
 * Creates a folder if need be, and keeps other processes out of it while `work` runs. `lost` is aborted if one
 * takes it over all the same, as it may while this process is suspended.
 */
export async function withLock<T>(folder: string, work: (lost: AbortSignal) => Promise<T>): Promise<T> {
  await mkdir(folder, { recursive: true }).catch(refusal(folder));
  const worker = new Worker(new URL("lock-worker.js", import.meta.url), { workerData: folder, execArgv: [] });
  await once(worker, "message").catch(refusal(folder));

  const lost = new AbortController();
  worker.once("message", () =>
    lost.abort(new Error(`Another process took over ${folder}, or it was moved. This one has stopped.`)),
  );
  try {
    return await work(lost.signal);
  } finally {
    worker.postMessage("release");
    await once(worker, "exit");
  }
}

function refusal(folder: string): (cause: NodeJS.ErrnoException) => never {
  return (cause) => {
    if (cause.code !== "ELOCKED") throw writeFailure(folder, cause);
    throw new InputError(
      `${folder} is in use by another lumengrad process. Let that one finish or stop it, or choose another ${option("out")}.`,
    );
  };
}
