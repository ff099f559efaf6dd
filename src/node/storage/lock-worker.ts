// Holds a folder's lock. It must be refreshed each second, and compiling a shader blocks the main thread for longer.
import { once } from "node:events";
import fs from "node:fs";
import { open, readFile, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { lock } from "proper-lockfile";

/** How long a lock's time must stand still before it is taken over. NFS shows another host's a minute late. */
const PATIENCE_MS = { thisHost: 3500, otherHost: 90_000 };
/** A lock this old is taken at once. No delay or difference between two clocks comes near it. */
const STALE_MS = 10 * 60_000;
/** A living holder is given this long to finish, as a study's tasks need when they start together. */
const QUEUE_MS = 4000;
const POLL_MS = 250;

type Release = () => Promise<void>;

const folder = workerData as string;
const path = join(folder, ".lock");
const hostFile = join(path, "host");
const port = parentPort!;

/** The lock is a folder. This makes it with the holder's host inside. */
const withHostFile = {
  ...fs,
  mkdir: (_: string, done: fs.NoParamCallback) =>
    fs.mkdir(path, (error) => (error ? done(error) : fs.writeFile(hostFile, hostname(), () => done(null)))),
  rmdir: (_: string, done: fs.NoParamCallback) => fs.rm(path, { recursive: true }, done),
  rmdirSync: () => fs.rmSync(path, { recursive: true }),
};

/** Undefined if another has it. */
function tryLock(): Promise<Release | undefined> {
  const onCompromised = (): void => port.postMessage("lost");
  return lock(folder, {
    lockfilePath: path,
    fs: withHostFile,
    update: 1000,
    stale: STALE_MS,
    onCompromised,
  }).catch((error: NodeJS.ErrnoException) => (error.code === "ELOCKED" ? undefined : Promise.reject(error)));
}

/** Opening a file, unlike asking for its time, makes NFS ask the server. Windows cannot always open a folder. */
async function refreshedAt(): Promise<number | undefined> {
  await open(path).then(
    (handle) => handle.close(),
    () => {},
  );
  return fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs;
}

/** Watches the holder for a sign of life, so it matters neither how late times arrive nor whose clock set them. */
async function acquire(): Promise<Release> {
  const started = performance.now();
  let seen = { time: await refreshedAt(), at: started };
  for (; ; await sleep(POLL_MS)) {
    const release = await tryLock();
    if (release) return release;
    const host = await readFile(hostFile, "utf8").catch(() => "");
    const patience = host && host !== hostname() ? PATIENCE_MS.otherHost : PATIENCE_MS.thisHost;
    const [time, at] = [await refreshedAt(), performance.now()];
    if (time !== seen.time) {
      if (at - started > QUEUE_MS) throw Object.assign(new Error(), { code: "ELOCKED" });
      seen = { time, at };
    } else if (at - seen.at > patience) await rm(path, { recursive: true, force: true });
  }
}

const release = await acquire();
port.postMessage("held");
await once(port, "message");
// A lock that is lost, or cannot be removed, needs nothing more: it is another's, or goes stale.
await release().catch(() => {});
