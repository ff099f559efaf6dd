// Holds a folder's lock. It must be refreshed each second, and compiling a shader blocks the main thread for longer.
// The lock is a folder. Its time shows that the holder lives, and the files inside say who that is.
// proper-lockfile is not used here, because it calls a lock stale by comparing the file's time with its own clock. On
// a cluster those differ and NFS reports times late, so it would take a folder from a run that is still writing.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { statSync } from "node:fs";
import { mkdir, open, readFile, rm, utimes, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";

const REFRESH_MS = 1000;
/** How long a lock's time must stand still before it is taken over. NFS shows another host's a minute late. */
const PATIENCE_MS = { thisHost: 3500, otherHost: 90_000 };
/** FAT32 and exFAT keep times in such steps, so a living holder's may stand still that much longer. */
const COARSEST_STEP_MS = 2000;
/** A lock this old is taken at once. No delay or difference between two clocks comes near it. */
const STALE_MS = 10 * 60_000;
/** A living holder is given this long to finish, as a study's tasks need when they start together. */
const QUEUE_MS = 4000;
const POLL_MS = 250;

const path = join(workerData as string, ".lock");
const [hostFile, holderFile] = [join(path, "host"), join(path, "holder")];
const holder = randomUUID();
const port = parentPort!;

/** False if another has it. */
async function tryLock(): Promise<boolean> {
  try {
    await mkdir(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
  try {
    await writeFile(holderFile, holder);
    await writeFile(hostFile, hostname());
    await refresh();
    return true;
  } catch (error) {
    await remove();
    throw error;
  }
}

function refresh(): Promise<void> {
  return utimes(path, new Date(), new Date());
}

function remove(): Promise<void> {
  return rm(path, { recursive: true, force: true });
}

/** A read that fails for another reason, as on a busy server, is no sign of a takeover. */
function isOurs(): Promise<boolean> {
  return readFile(holderFile, "utf8").then(
    (found) => found === holder,
    ({ code }: NodeJS.ErrnoException) => code !== "ENOENT",
  );
}

/** Opening a file, unlike asking for its time, makes NFS ask the server. Windows cannot always open a folder. */
async function refreshedAt(): Promise<number | undefined> {
  await open(path).then(
    (handle) => handle.close(),
    () => {},
  );
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs;
}

async function patienceWith(time: number): Promise<number> {
  if (Date.now() - time > STALE_MS) return 0;
  const host = await readFile(hostFile, "utf8").catch(() => "");
  if (host && host !== hostname()) return PATIENCE_MS.otherHost;
  return PATIENCE_MS.thisHost + (time % COARSEST_STEP_MS === 0 ? COARSEST_STEP_MS : 0);
}

/** Watches the holder for a sign of life, so it matters neither how late times arrive nor whose clock set them. */
async function acquire(): Promise<void> {
  const started = performance.now();
  let seen = { time: await refreshedAt(), at: started };
  while (!(await tryLock())) {
    const [time, at] = [await refreshedAt(), performance.now()];
    if (time !== seen.time) {
      if (time !== undefined && at - started > QUEUE_MS)
        throw Object.assign(new Error(), { code: "ELOCKED" });
      seen = { time, at };
    } else if (time !== undefined && at - seen.at >= (await patienceWith(time))) await remove();
    await sleep(POLL_MS);
  }
}

async function keep(): Promise<void> {
  if (await isOurs()) await refresh().catch(() => {});
  else port.postMessage("lost");
}

await acquire();
port.postMessage("held");
const beat = setInterval(() => void keep(), REFRESH_MS);
await once(port, "message");
clearInterval(beat);
// A lock that is lost, or cannot be removed, needs nothing more: it is another's, or goes stale.
if (await isOurs()) await remove().catch(() => {});
