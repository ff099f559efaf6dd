import { randomUUID } from "node:crypto";
import { readdir, rename, rm, writeFile } from "node:fs/promises";
import { constants, homedir } from "node:os";
import { dirname, join } from "node:path";
import pRetry from "p-retry";
import { InputError } from "../../errors.js";

const DRAFT_PREFIX = ".lumengrad-draft-";

/** How Windows, and its shares, refuse to rename a file that another program has open. */
const HELD_OPEN = ["EPERM", "EACCES", "EBUSY"];
/** About half a minute, which is time enough to scan a large checkpoint. */
const RENAME_RETRIES = { retries: 35, minTimeout: 20, maxTimeout: 1000 };

/** By errno, since Node has no code for EDQUOT. */
const NO_ROOM = new Map([
  [constants.errno.ENOSPC, "the disk is full"],
  [constants.errno.EDQUOT, "your disk quota is used up"],
  [constants.errno.EFBIG, "it is larger than a file may be there"],
]);

export function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "lumengrad");
}

/** Replaces a file whole or not at all. */
export async function replaceFile(
  path: string,
  content: Uint8Array | string | AsyncIterable<Uint8Array>,
): Promise<void> {
  const draft = join(dirname(path), DRAFT_PREFIX + randomUUID());
  try {
    await writeFile(draft, content, { flush: true });
    await renameFile(draft, path);
  } catch (error) {
    await rm(draft).catch(() => {});
    throw writeFailure(path, error as Error);
  }
}

/** Waits for a virus scanner, an indexer or a sync client to let go of either file. */
export function renameFile(from: string, to: string): Promise<void> {
  return pRetry(() => rename(from, to), { ...RENAME_RETRIES, shouldRetry: ({ error }) => isHeldOpen(error) });
}

function isHeldOpen({ syscall, code = "" }: NodeJS.ErrnoException): boolean {
  return syscall === "rename" && HELD_OPEN.includes(code);
}

export function replaceJson(path: string, value: unknown): Promise<void> {
  return replaceFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** Removes what a kill during `replaceFile` left in or below a folder. Hold its lock first. */
export async function removeDrafts(folder: string): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith(DRAFT_PREFIX)) await rm(path, { force: true });
    else if (entry.isDirectory()) await removeDrafts(path);
  }
}

/** Says plainly why a file or a folder could not be written. */
export function writeFailure(path: string, error: NodeJS.ErrnoException): Error {
  const { code, errno, message } = error;
  if (isHeldOpen(error)) {
    return new Error(
      `${path} cannot be replaced (${code}): it is read-only, or open in another program, such as Excel or a virus scanner. What was saved before is whole. Close it, and repeat the command.`,
    );
  }
  const noRoom = NO_ROOM.get(code === "ENOSPC" ? constants.errno.ENOSPC : -errno!);
  return noRoom
    ? new Error(
        `${path} cannot be written: ${noRoom}. What was saved before is whole. Make room, and repeat the command.`,
      )
    : new InputError(`${path} cannot be written (${code ?? message}). Choose a place that you may write to.`);
}
