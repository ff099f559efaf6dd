// Holds a folder's lock. It must be refreshed each second, and compiling a shader blocks the main thread for longer.
import { once } from "node:events";
import { join } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { lock } from "proper-lockfile";

const folder = workerData as string;
const port = parentPort!;

const release = await lock(folder, {
  lockfilePath: join(folder, ".lock"),
  update: 1000,
  stale: 4000,
  // Long enough for the lock of a killed process to go stale. Its time may be up to a second ahead.
  retries: { retries: 24, minTimeout: 250, factor: 1 },
  onCompromised: () => port.postMessage("lost"),
});
port.postMessage("held");
await once(port, "message");
// A lock that is lost, or cannot be removed, needs nothing more: it is another's, or goes stale.
await release().catch(() => {});
